// Every microkernel: its name, whether a cropped build keeps it, and its parameters. This makes the table's member, the
// function's declaration and each tier's entry. The kind of a row says how often the function is compiled:
//   FLOAT_KERNEL    for each instruction set and each type of element, in which it computes (float/)
//   WIDE_KERNEL     likewise, but it computes in float32 whatever the element (float/wide/)
//   SHARED_KERNEL   for each instruction set
//   DOT_KERNEL      again for each extension with int8 dot products

FLOAT_KERNEL(Gemm, kHasGemm, const GemmArgs& gemm)
// The same bits, scheduled for a core that issues in order. Null on most tiers.
FLOAT_KERNEL(InOrderGemm, kHasGemm && kHasSplitLoads, const GemmArgs& gemm)
FLOAT_KERNEL(DepthwiseOrPool, kHasWindows, const WindowArgs& window)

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
WIDE_KERNEL(ReduceEachColumn, (kAnyEnabled<PrimType_ReduceFusion, PrimType_GroupNormFusion> || kHasSoftmax), Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, Element* y)
WIDE_KERNEL(Softmax, kHasSoftmax, const Matrix& x, const Block& y, bool logarithm)
WIDE_KERNEL(OnlineSoftmax, Enabled(PrimType_ScaledAttention), const ScoreBlock& block)
// Makes each score softcap * tanh(score / softcap). The columns come in whole vectors.
WIDE_KERNEL(CapScores, Enabled(PrimType_ScaledAttention), const Block& scores, float softcap)
// Layer norm, or without `centre` RMS norm. The scale and the bias may be null.
WIDE_KERNEL(Normalize, (kAnyEnabled<PrimType_LayerNormFusion, PrimType_RmsNorm>), const Matrix& x, const Block& y, const Element* scale, const Element* bias, float epsilon, bool centre)

// Extends `range` to hold the magnitudes of all the elements but zeros.
SHARED_KERNEL(FindMagnitudes, true, const float* x, int64_t count, MagnitudeRange& range)
// Flags are bytes of 0 or 1. For each column, the first finds whether any or all of its rows are set.
SHARED_KERNEL(ReduceFlags, (kAnyEnabled<PrimType_All, PrimType_Any>), bool any, const uint8_t* x, int64_t row_stride, int64_t rows, int64_t columns, uint8_t* y)
SHARED_KERNEL(InvertFlags, Enabled(PrimType_LogicalNot), const uint8_t* x, int64_t count, uint8_t* y)
SHARED_KERNEL(LstmStep, Enabled(PrimType_LSTM), const CellStep& step)
// With the reset gate applied after the recurrent weights.
SHARED_KERNEL(GruStep, Enabled(PrimType_GRU), const CellStep& step)

// All of these give the same bits on every tier, up to an activation other than a clamp.
DOT_KERNEL(Int8Gemm, kHasInt8Layers, const Int8GemmArgs& gemm)
SHARED_KERNEL(Int8DepthwiseOrPool, kHasInt8Layers || (Enabled(PrimType_MaxPoolFusion) && Enabled(DataType_UInt8)), const Int8WindowArgs& window)
// Null on most tiers. It takes whole panels of channels, a stride of 1 or 2, at least one row and weights without zero
// points, and gives int8.
DOT_KERNEL(Int8Depthwise3x3, kHasInt8Depthwise3x3, const Int8WindowArgs& window)
// Adds the int8 residual to `x`, which has the input's scale and zero point.
SHARED_KERNEL(Int8Add, Enabled(PrimType_QuantizedAdd), const uint8_t* x, const Rescale& rescale, int64_t count, uint8_t* y)
SHARED_KERNEL(LookUp, Enabled(PrimType_TableLookup), const uint8_t* x, const uint8_t* table, int64_t count, uint8_t* y)
SHARED_KERNEL(Quantize, Enabled(PrimType_Quantize), const float* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, uint8_t* y)
SHARED_KERNEL(Dequantize, Enabled(PrimType_Dequantize), const uint8_t* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, float* y)
// Writes a part of one panel's depth as floats.
SHARED_KERNEL(DequantizePanel, Enabled(PrimType_WidenPanels), const QuantizedPanels& weights, int64_t panel, int64_t begin, int64_t end, float* y)
SHARED_KERNEL(QuantizeRows, Enabled(PrimType_BlockedFullConnection), const Matrix& x, int64_t rows, const QuantizedPanels& weights, const QuantizedRows& y)
// c = epilogue(x b), from a column that starts a panel.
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
