// Every microkernel: its name, whether a cropped build keeps it, and its parameters. This makes the table's member, the
// function's declaration and each tier's entry. The kind of a row says how often the function is compiled:
//   FLOAT_KERNEL    for each instruction set and each type of element, in which it computes (float/)
//   WIDE_KERNEL     likewise, but it computes in float32 whatever the element (float/wide/)
//   SHARED_KERNEL   for each instruction set
//   DOT_KERNEL      again for each extension with int8 dot products

FLOAT_KERNEL(Gemm, kHasGemm, const GemmArgs& gemm)
// The same bits, scheduled for a core that issues in order. Null on most tiers.
FLOAT_KERNEL(InOrderGemm, kHasGemm && kHasSplitLoads, const GemmArgs& gemm)
// Null on most tiers. They do one pass, from a column that starts a panel, without slopes and with a residual for all
// columns or none. Depth offsets come in runs of 16. The second takes the rows that the first left in scratch memory.
FLOAT_KERNEL(PackPairedRows, kHasPairs, const GemmArgs& gemm, Element* scratch)
FLOAT_KERNEL(PairedGemm, kHasPairs, const GemmArgs& gemm, Element* scratch)
FLOAT_KERNEL(DepthwiseOrPool, kHasWindows, const WindowArgs& window)
// Null on most tiers. It takes the windows of FitsDepthwiseBand, and no residual. `y` is the first of the band's rows,
// which follow one another. `rows` are all that lie under the band, and null in the padding.
FLOAT_KERNEL(DepthwiseBand, kHasDepthwiseBand, const WindowArgs& window, int64_t output_rows)
// Null on most tiers. One row of a convolution that FitsStem, whose input channels are the `group`, with no residual.
FLOAT_KERNEL(StemRow, kHasStem, const WindowArgs& window, int64_t channel_stride)

// Reads `depth` input channels of weights [N, 3, 3, channels], for the panels of `columns`. Writes them as
// [36][panels][depth][16], with the given stride between points.
FLOAT_KERNEL(WinogradWeights, kHasWinograd, Panels weights, int64_t channels, int64_t depth, int64_t columns, Element* points, int64_t point_stride)
// The same for one row of six points.
FLOAT_KERNEL(WinogradWeightRow, kHasWinograd, Panels weights, int64_t channels, int64_t depth, int64_t columns, int64_t row, Element* points, int64_t point_stride)
// Transforms one panel of weights, and multiplies it with groups of tiles on the spot. A group is
// [channels / 16][36][tiles][16]. `products` says how many tiles there are, and has room for whole groups.
FLOAT_KERNEL(WinogradFusedGemm, kHasWinograd, Panels weights, int64_t channels, const Element* tile_groups, const WinogradTiles& products, Element* scratch)
FLOAT_KERNEL(WinogradInput, kHasWinograd, const Element* image, const WinogradTiles& tiles)
// The residual's row stride is not read: it is laid out as the image is.
FLOAT_KERNEL(WinogradOutput, kHasWinograd, const WinogradTiles& tiles, const Epilogue& epilogue, Element* image)
// Transforms `count` elements, in whole vectors, from each of three taps. A null tap is zero.
FLOAT_KERNEL(Winograd1dWeights, kHasWinograd1d, const Element* const* taps, int64_t count, Element* points, int64_t point_stride)
FLOAT_KERNEL(Winograd1dInput, kHasWinograd1d, const Element* sequence, const Winograd1dTiles& tiles)
FLOAT_KERNEL(Winograd1dOutput, kHasWinograd1d, const Winograd1dTiles& tiles, const Epilogue& epilogue, Element* sequence)
// Also extends `range` to hold them. The columns of `x` are neighbours.
FLOAT_KERNEL(MaxMagnitudeOfEachRow, kHasWinograd || kHasWinograd1d, const Matrix& x, int64_t rows, int64_t columns, uint32_t* maxima, MagnitudeRange& range)

// Column strides are 0 or 1, and `y` may be an operand.
FLOAT_KERNEL(Map, true, Function function, const Matrix& a, const Matrix& b, const Block& y)
FLOAT_KERNEL(Activate, true, const Activation& activation, const Matrix& x, const Block& y)
// Those two hand the functions and activations that need polynomials on to these.
WIDE_KERNEL(MapElementary, true, Function function, const Matrix& x, const Block& y)
WIDE_KERNEL(ActivateSmoothly, Enabled(Variant::kActivations), const Activation& activation, const Matrix& x, const Block& y)
// Takes any strides, and keeps every bit, so it serves all types of the element's size.
FLOAT_KERNEL(Copy, true, const Matrix& x, const Block& y)
// One blend for each row of `y`. A weight of zero copies.
FLOAT_KERNEL(Interpolate, Enabled(PrimType_Resize), const Element* x, const Blend* blends, const Block& y)
WIDE_KERNEL(FromFloat32, kIsFloat16, const float* x, int64_t count, Element* y)
WIDE_KERNEL(ToFloat32, kIsFloat16, const Element* x, int64_t count, float* y)

// The columns of `x` are neighbours in all of these. The first two scale their results.
WIDE_KERNEL(ReduceEachRow, Enabled(PrimType_ReduceFusion) || kHasTraining, Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, Element* y)
WIDE_KERNEL(ReduceEachColumn, (kAnyEnabled<PrimType_ReduceFusion, PrimType_GroupNormFusion> || kHasSoftmax || kHasTraining), Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, Element* y)
WIDE_KERNEL(Softmax, kHasSoftmax, const Matrix& x, const Block& y, bool logarithm)
WIDE_KERNEL(OnlineSoftmax, Enabled(PrimType_ScaledAttention), const ScoreBlock& block)
// Makes each score softcap * tanh(score / softcap). The columns come in whole vectors.
WIDE_KERNEL(CapScores, Enabled(PrimType_ScaledAttention), const Block& scores, float softcap)
// Layer norm, or without `centre` RMS norm. The scale and the bias may be null.
WIDE_KERNEL(Normalize, (kAnyEnabled<PrimType_LayerNormFusion, PrimType_RmsNorm>), const Matrix& x, const Block& y, const Element* scale, const Element* bias, float epsilon, bool centre)

// Null on most tiers. Gemm for finite weights, from a column that starts a panel, without slopes and with a residual for
// all columns or none.
SHARED_KERNEL(SparseGemm, kSkipsZeros, const GemmArgs& gemm, const SparseRoom& room)
// Extends `range` to hold the magnitudes of all the elements but zeros.
SHARED_KERNEL(FindMagnitudes, true, const float* x, int64_t count, MagnitudeRange& range)
// The columns of `x` are neighbours in these two. The first sums each column's offsets from its mean, and their squares.
SHARED_KERNEL(SumDeviations, Enabled(PrimType_GroupNormFusion), const Matrix& x, int64_t rows, int64_t columns, const float* means, float* sums, float* squares)
// y = (x - mean) * gain + shift, with those of each column.
SHARED_KERNEL(StandardizeColumns, Enabled(PrimType_GroupNormFusion), const Matrix& x, const float* means, const float* gains, const float* shifts, const Block& y)
// Flags are bytes of 0 or 1. For each column, the first finds whether any or all of its rows are set.
SHARED_KERNEL(ReduceFlags, (kAnyEnabled<PrimType_All, PrimType_Any>), bool any, const uint8_t* x, int64_t row_stride, int64_t rows, int64_t columns, uint8_t* y)
SHARED_KERNEL(AttendWithOneQuery, Enabled(PrimType_ScaledAttention), const OneQuery& query, const CacheRows& keys, const CacheRows& values, int64_t count)
SHARED_KERNEL(WidenCacheRows, Enabled(PrimType_ScaledAttention), const CacheRows& x, const Block& y)
SHARED_KERNEL(StepCell, (kAnyEnabled<PrimType_LSTM, PrimType_GRU, PrimType_RNN>), const CellStep& step)
// The columns of `x` are neighbours. With offsets, its rows start there.
SHARED_KERNEL(FindExtremeOfEachRow, kHasArgExtremes, const Matrix& x, int64_t rows, int64_t columns, const Extreme& extreme)
SHARED_KERNEL(FindExtremeOfEachColumn, kHasArgExtremes || kHasPoolIndices, const Matrix& x, const int64_t* offsets, int64_t rows, int64_t columns, const Extreme& extreme)
SHARED_KERNEL(Rank, (kAnyEnabled<PrimType_TopKFusion, PrimType_NonMaxSuppression>), const Ranking& ranking, int64_t& found)
SHARED_KERNEL(MakeKeys, kHasArgExtremes || Enabled(PrimType_TopKFusion), const KeyOrder& order, const void* x, int64_t count, int64_t* keys, int64_t& largest)
// Where a key is above the best so far, it takes that one's place, and `index` is the winner.
SHARED_KERNEL(KeepLargerKeys, kHasArgExtremes, const int64_t* keys, int64_t count, int64_t index, bool wins_ties, int64_t* best, int64_t* winners)
// Whether the intersection over union of a box, given as a column of such rows, with any of them is above the limit.
SHARED_KERNEL(FindOverlap, Enabled(PrimType_NonMaxSuppression), const Boxes& boxes, const float* box, float limit, bool& overlaps)
// Row i of `y` is the sum of the terms from ends[i - 1] up to ends[i], and with `adds` of itself.
SHARED_KERNEL(BlendRows, (kAnyEnabled<PrimType_Resize, PrimType_GridSample, PrimType_RoiAlign>), const float* x, const WeightedRow* terms, const int64_t* ends, const Block& y, bool adds)
// Down the columns. `x` lies as `y` does, and the row stride may be negative.
SHARED_KERNEL(RunningSums, Enabled(PrimType_CumSum), DataType dtype, const void* x, const TypedBlock& y, bool exclusive)
SHARED_KERNEL(TransformPass, Enabled(PrimType_Dft), const FftPass& pass)

// Leaves `loop` as it is if there is none. Select takes any type of up to 8 bytes.
SHARED_KERNEL(FindElementLoop, kHasElementLoops, const LoopKey& key, ElementLoop& loop)
// Column strides are 0 or 1, and `y` may be an input.
SHARED_KERNEL(MapElements, kHasElementLoops, ElementLoop loop, const TypedMatrix* inputs, int input_count, const TypedBlock& y)
// Copy, for elements of 1, 2, 4 or 8 bytes.
SHARED_KERNEL(CopyElements, true, const TypedMatrix& x, const TypedBlock& y)
// For float64 and int32, and for float32 where `a` has one row.
SHARED_KERNEL(MultiplyRows, kHasRowProducts, const RowProducts& products)

// All of these give the same bits on every tier, up to an activation other than a clamp.
DOT_KERNEL(Int8Gemm, kHasInt8Layers, const Int8GemmArgs& gemm)
SHARED_KERNEL(Int8DepthwiseOrPool, kHasInt8Layers || (Enabled(PrimType_MaxPoolFusion) && Enabled(DataType_UInt8)), const Int8WindowArgs& window)
// Null on most tiers. It takes whole panels of channels, a stride of 1 or 2, at least one row and weights without zero
// points, and gives int8.
DOT_KERNEL(Int8Depthwise3x3, kHasInt8Depthwise3x3, const Int8WindowArgs& window)
// Null on most tiers.
DOT_KERNEL(Int8DepthwiseBand, kHasInt8DepthwiseBand, const Int8DepthwiseArgs& band)
// Makes one panel of int8 from rows of 16 bytes, each flipped by `flip`, and gives the sum of each column. The rows come in fours.
SHARED_KERNEL(PackInt8Panel, Enabled(PrimType_IntegerMatMul), const uint8_t* x, int64_t row_stride, int64_t rows, uint8_t flip, int8_t* panel, int32_t* sums)
// Adds the int8 residual to `x`, which has the input's scale and zero point.
SHARED_KERNEL(Int8Add, Enabled(PrimType_QuantizedAdd), const uint8_t* x, const Rescale& rescale, int64_t count, uint8_t* y)
// Without a table it goes between int8 and uint8, which only flips a bit.
SHARED_KERNEL(LookUp, Enabled(PrimType_TableLookup), const uint8_t* x, int64_t x_stride, const uint8_t* table, const TypedBlock& y)
SHARED_KERNEL(Quantize, Enabled(PrimType_Quantize), const float* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, uint8_t* y)
SHARED_KERNEL(Dequantize, Enabled(PrimType_Dequantize), const uint8_t* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, float* y)
// Writes a part of one panel's depth as floats.
SHARED_KERNEL(DequantizePanel, Enabled(PrimType_WidenPanels), const QuantizedPanels& weights, int64_t panel, int64_t begin, int64_t end, float* y)
SHARED_KERNEL(QuantizeRows, Enabled(PrimType_BlockedFullConnection), const Matrix& x, int64_t rows, const QuantizedPanels& weights, const QuantizedRows& y)
// c = epilogue(x b), from a column that starts a panel. The first takes floats without scales, one row at a time.
SHARED_KERNEL(Gemv16Bit, Enabled(PrimType_WidenPanels), const Matrix& x, const QuantizedPanels& b, int64_t first_column, const Epilogue& epilogue, const Block& c)
DOT_KERNEL(BlockedGemm, Enabled(PrimType_BlockedFullConnection), const QuantizedRows& x, const QuantizedPanels& b, int64_t first_column, const Epilogue& epilogue, const Block& c)

// For training. The columns of all their matrices are neighbours. In the first, `dx` may be an operand.
SHARED_KERNEL(ActivationGradient, kHasTraining, const Activation& activation, const Matrix& value, const Matrix& dy, const Block& dx)
// Adds the products of each column of `a` and `b` to its sum.
SHARED_KERNEL(AddColumnProducts, kHasTraining, const Matrix& a, const Matrix& b, int64_t rows, int64_t columns, float* sums)
// Where `x` equals `maxima`, moves what is left in `dy` to `dx`, which lies as `x` does.
SHARED_KERNEL(MaxPoolGradient, kHasTraining, const Matrix& x, const Matrix& maxima, const Block& dy, float* dx)
// Winograd's transforms of the output and of the weights, transposed. The second takes [36][filters][columns], and
// writes or adds to the first columns of `dw`, which has a row for each tap of each filter.
SHARED_KERNEL(WinogradOutputGradient, kHasTraining && kHasWinograd, const float* image, const WinogradTiles& tiles)
SHARED_KERNEL(WinogradWeightGradient, kHasTraining && kHasWinograd, const Matrix& points, int64_t point_stride, const Block& dw, bool adds)
SHARED_KERNEL(UpdateWeights, kHasTraining, const Update& update, int64_t begin, int64_t end)

// Multiplies and adds as fast as the core can, and adds the count of those operations to `flops`.
SHARED_KERNEL(BurnFlops, true, int64_t iterations, double& flops)

#undef FLOAT_KERNEL
#undef WIDE_KERNEL
#undef SHARED_KERNEL
#undef DOT_KERNEL
