// Takes the APK of test_android.py, and calls the functions that docs/android.md shows.
import ai.linnet.*
import android.content.res.AssetManager
import android.graphics.Bitmap
import kotlinx.coroutines.*

fun best(scores: FloatArray) = scores.indices.maxBy { scores[it] }

fun main(paths: Array<String>): Unit = runBlocking {
    val assets = AssetManager(paths[0])
    val unlimited = Session.Options().limit(Session.Limit.LOOP_TRIPS, Long.MAX_VALUE)
    fun open(name: String) = Session(Assets.loadModel(assets, name), unlimited)

    openSession(assets).use { session ->
        check(best(classify(session, Bitmap(IntArray(12) { 0xFF00FF00.toInt() }, 4, Bitmap.Config.ARGB_8888))) == 1)
        check(best(classify(session, Pictures.nv21(Pictures.RED, Pictures.BLUE), 270)) == 2)
    }
    open("words.lnt").use { check(normalise(it, listOf("Linnet", "WREN")) == listOf("linnet", "wren")) }
    open("loop.lnt").use { session ->
        session.setInput("x", Tensor.of(FloatArray(1)))
        session.setInput("trips", Tensor.of(longArrayOf(Long.MAX_VALUE)))
        check(withTimeoutOrNull(200) { session.runCancellable() } == null)
        session.setInput("trips", Tensor.of(longArrayOf(3)))
        session.runCancellable()
        check(session.output("y1").floats()[0] == 3f)
    }
    println("passed")
}
