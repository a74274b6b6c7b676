"""The operators of ai.onnx.ml, in models as skl2onnx exports them and one by one."""

import json

import numpy as np
import pytest
import skl2onnx
from forms import single_node
from sklearn import (
    calibration,
    datasets,
    decomposition,
    ensemble,
    feature_extraction,
    feature_selection,
    impute,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline

import linnet
from harness import assert_close, check, convert, noise, oracle, run

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::skl2onnx")

ML = {"domain": "ai.onnx.ml"}
FEATURES, CLASSES = datasets.make_classification(160, 6, n_informative=4, n_classes=4, random_state=0)
TRAIN, TEST = np.split(FEATURES.astype(np.float32), [120])
LABELS = {"two": CLASSES[:120] % 2 * 5 - 1, "named": np.array(["ant", 'b"ee', "çat", "dog"])[CLASSES[:120]]}


def name_of(estimator):
    return "".join(repr(estimator).split())[:60]


def check_export(estimator, train, target, test):
    """Returns Linnet's outputs, after comparing them with ONNX Runtime's."""
    np.random.seed(0)
    model = skl2onnx.to_onnx(estimator.fit(train, target), train[:1])
    got, want = run(model, {"X": test}), oracle(model).run(None, {"X": test})
    for got_output, want_output in zip(got, want, strict=True):
        if isinstance(want_output, list):
            assert got_output == [pytest.approx(row, rel=1e-4, abs=1e-5) for row in want_output]
        else:
            assert_close(got_output, want_output)
    return got


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.LogisticRegression(),
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(loss="log_loss", alpha=0.1),
        svm.LinearSVC(),
        svm.SVC(),
        svm.SVC(kernel="poly", probability=True),
        svm.SVC(kernel="sigmoid"),
        tree.DecisionTreeClassifier(),
        ensemble.RandomForestClassifier(7, min_samples_leaf=3),
        ensemble.GradientBoostingClassifier(n_estimators=8),
        ensemble.AdaBoostClassifier(n_estimators=4),
        naive_bayes.GaussianNB(),
        neighbors.KNeighborsClassifier(3),
        neural_network.MLPClassifier(8, max_iter=20),
        calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
    ],
    ids=name_of,
)
def test_a_classifier_gives_scikit_learns_labels(estimator, labels):
    got = check_export(estimator, TRAIN, LABELS[labels], TEST)
    assert got[0].ravel().tolist() == estimator.predict(TEST).tolist()


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.Ridge(),
        svm.SVR(),
        svm.SVR(kernel="linear"),
        svm.OneClassSVM(),
        ensemble.ExtraTreesRegressor(5),
        ensemble.GradientBoostingRegressor(n_estimators=8),
        neighbors.KNeighborsRegressor(3),
        make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(3), linear_model.Lasso(0.01)),
        make_pipeline(preprocessing.RobustScaler(), preprocessing.PolynomialFeatures(), preprocessing.Normalizer("l1")),
        make_pipeline(feature_selection.SelectKBest(feature_selection.f_regression, k=3), preprocessing.Normalizer()),
        preprocessing.Binarizer(threshold=0.3),
        preprocessing.KBinsDiscretizer(3, encode="onehot-dense"),
    ],
    ids=name_of,
)
def test_regressors_and_transformers(estimator):
    check_export(estimator, TRAIN, np.sin(TRAIN).sum(1), TEST)


def test_several_targets_and_missing_values():
    train, test = (np.where(x > 1.5, np.nan, x) for x in (TRAIN, TEST))
    estimator = make_pipeline(impute.SimpleImputer(), ensemble.RandomForestRegressor(4))
    got = check_export(estimator, train, TRAIN[:, :2], test)
    assert_close(got, [estimator.predict(test).astype(np.float32)])


@pytest.mark.parametrize(
    "encoder", [preprocessing.OneHotEncoder(handle_unknown="ignore"), preprocessing.OrdinalEncoder()], ids=name_of
)
@pytest.mark.parametrize("categories", [LABELS["named"].astype(object), LABELS["two"]], ids=["text", "numbers"])
def test_categories_are_encoded(encoder, categories):
    table = categories.reshape(-1, 2)
    check_export(encoder, table, None, table[::-3])


def test_a_text_pipeline_runs_from_strings_to_labels():
    texts = np.array(["The cat sat down", "A dog ran off", "the CAT ran", "dog, dog and dog", "cat nap"], object)
    vectorizer = feature_extraction.text.TfidfVectorizer(ngram_range=(1, 2))
    estimator = make_pipeline(vectorizer, linear_model.LogisticRegression(C=50)).fit(texts, [0, 1, 0, 1, 0])
    model = skl2onnx.to_onnx(estimator, texts[:1], options={id(estimator[-1]): {"zipmap": False}})
    test = np.array(["the cat ran off!", "", "Dog sat"], object)
    check(model, {"X": test}, [estimator.predict(test), estimator.predict_proba(test).astype(np.float32)])


def test_the_labels_of_a_zip_map_are_in_the_metadata():
    model, feed = single_node("ZipMap", [np.float32([[0.25, 0.75]])], classlabels_strings=["no", 'y"\nés'], **ML)
    session = linnet.Session(convert(model))
    assert json.loads(session.metadata["linnet.labels.y"]) == ["no", 'y"\nés']
    assert session.run(None, feed) == [[{"no": 0.25, 'y"\nés': 0.75}]]


def stumps(**changes):
    """One tree for each comparison, of feature 0 with 1, which give their own power of two to one target."""
    modes = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
    attributes = {
        "n_targets": 2,
        "nodes_treeids": np.repeat(range(6), 3).tolist(),
        "nodes_nodeids": [0, 1, 2] * 6,
        "nodes_modes": [mode for name in modes for mode in (f"BRANCH_{name}", "LEAF", "LEAF")],
        "nodes_featureids": [0] * 18,
        "nodes_values": [1.0] * 18,
        "nodes_truenodeids": [1, 0, 0] * 6,
        "nodes_falsenodeids": [2, 0, 0] * 6,
        "target_treeids": np.repeat(range(6), 2).tolist(),
        "target_nodeids": [1, 2] * 6,
        "target_ids": [0, 1] * 6,
        "target_weights": (2.0 ** -np.repeat(range(2, 8), 2)).tolist(),
    }
    return single_node("TreeEnsembleRegressor", [np.float32([[0], [1], [2], [np.nan]])], **ML, **attributes | changes)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"nodes_missing_value_tracks_true": [1, 0, 0] * 6},
        *({"aggregate_function": name, "base_values": [1.0, -1.0]} for name in ("AVERAGE", "MIN", "MAX")),
        *({"post_transform": name, "base_values": [0.1, 0.2]} for name in ("SOFTMAX", "LOGISTIC", "PROBIT")),
        {"post_transform": "SOFTMAX_ZERO", "n_targets": 3},
    ],
    ids=str,
)
def test_trees_compare_combine_and_transform(changes):
    check(*stumps(**changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [7, 0, 0] * 6}, "tree 0 has no node 7"),
        ({"nodes_truenodeids": [0] * 18}, "cycle"),
        ({"nodes_featureids": [1] * 18}, "feature 1 is out of range"),
        ({"target_ids": [0, 2] * 6}, "target 2 is out of range"),
        ({"nodes_nodeids": [0]}, "nodes_nodeids has 1 values, but needs 18"),
    ],
)
def test_a_broken_tree_is_explained(changes, message):
    with pytest.raises(linnet.Error, match=message):
        run(*stumps(**changes))


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        (
            "CategoryMapper",
            [np.int64([3, 9])],
            {"cats_strings": ["a", "b"], "cats_int64s": [5, 3], "default_string": "?", "default_int64": 0},
        ),
        ("LabelEncoder", [np.array(["b", "z"], object)], {"classes_strings": ["a", "b"], "default_int64": -7}),
        ("FeatureVectorizer", [noise(2, 3), noise(2, 1)], {"inputdimensions": [2, 3]}),
        ("Imputer", [np.int64([[1, -1], [-1, 4]])], {"imputed_value_int64s": [7, 8], "replaced_value_int64": -1}),
        ("Normalizer", [np.float32([[1, -3], [0, 0]])], {"norm": "MAX"}),
        ("OneHotEncoder", [np.float32([[2, 5]])], {"cats_int64s": [4, 2]}),
        ("ArrayFeatureExtractor", [noise(4), [3, 0]], {}),
    ],
)
def test_operators_that_other_exporters_write(op, operands, attributes):
    check(*single_node(op, operands, **ML, **attributes))


def test_an_unknown_category_is_refused_if_the_model_says_so():
    with pytest.raises(linnet.Error, match="a category is unknown"):
        run(*single_node("OneHotEncoder", [np.int64([2, 5])], cats_int64s=[4, 2], zeros=0, **ML))
