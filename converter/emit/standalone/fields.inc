// Each struct of the drivers, and its fields in their order.
LINNET_FIELDS(nnacl::Activation, kind, alpha, beta)
LINNET_FIELDS(nnacl::Blend, low, high, weight)
LINNET_FIELDS(nnacl::Gate, function, clip, alpha, beta)
LINNET_FIELDS(nnacl::LoopKey, type, operands, result)
LINNET_FIELDS(nnacl::QuantizedPanels, type, codes, scales, zero_points, code_stride, scale_stride, zero_point_stride,
              has_float16_scales, narrow_weights, zero_point, depth, block_size)
LINNET_FIELDS(nnacl::Rescale, scales, bias, input_scale, input_zero_point, weight_zero_points, step, lowest_step,
              highest_step, byte_residual, residual, residual_scale, residual_zero_point, activation, zero_point)
LINNET_FIELDS(Axes, count, values)
LINNET_FIELDS(Grid, shape, block, cell_count)
LINNET_FIELDS(StridedCopy, from, to, grid)
LINNET_FIELDS(WindowAxis, input, output, kernel, stride, dilation, pad_begin, pad_end)
LINNET_FIELDS(ImageStrides, row, pixel, channel)
LINNET_FIELDS(Geometry, batch, y, x, in_channels, out_channels, groups, batch_stride, strides)
LINNET_FIELDS(LayerEpilogue, residual_channels, activation, spread)
LINNET_FIELDS(Layer, compute, geometry, epilogue, band_rows, ring_rows, ring_offset, layout, is_planar, reads_in_place,
              right_pad, row_offsets, depth_offsets, window, shares)
LINNET_FIELDS(Chain, layers, rows, channels, layer_scratch)
LINNET_FIELDS(Winograd, geometry, epilogue, tiles_per_group, strip, block_depth, points_per_pass, tiles, columns,
              inputs, weights, products, input_stride, weight_stride, product_stride, tile_stride)
LINNET_FIELDS(Winograd1d::Chunk, first_tap, taps)
LINNET_FIELDS(Winograd1d, geometry, epilogue, spacing, tap_step, chunks, chunks_at, strip, block_depth, tiles, columns,
              inputs, weights, products, input_stride, weight_stride, product_stride, tile_stride)
LINNET_FIELDS(ConvTranspose, batch, in_channels, out_channels, groups, y, x, activation, runs)
LINNET_FIELDS(MatMul, matrices, a_strides, b_strides, depth, rows, columns, band, spare)
LINNET_FIELDS(DequantizeWeights, weights, count)
LINNET_FIELDS(DequantizeAndMultiply, weights, epilogue, rows, width, piece_depth)
LINNET_FIELDS(Blocked, weights, epilogue, bands, columns, code_stride, blocks)
LINNET_FIELDS(KvLayout, type, width, strides, scale_strides)
LINNET_FIELDS(Attention, batch, groups, keys, k, v, q_strides, mask_strides, y_strides, scale, softcap, max_fill,
              causal, skips_masked, zero_nan_rows, zero_masked_rows, pitch, key_pitch, value_pitch, copies_values,
              query_blocks, head_blocks, spans, key_offsets, value_offsets, copy_offsets, state_size, states, scores,
              keys_copy, masks, values)
LINNET_FIELDS(Elementwise::Value, operand, strides, scratch_offset, element_size)
LINNET_FIELDS(Elementwise::Instruction, kind, operands, y, activation, function, operand_count, key, loop)
LINNET_FIELDS(Elementwise, grid, values, program)
LINNET_FIELDS(Copies::Part, source, source_offset, offset, copy)
LINNET_FIELDS(Copies, element_size, parts)
LINNET_FIELDS(ReductionPass, outer, length, inner, chunk, columns, reduction, scale)
LINNET_FIELDS(Reduce<float>, passes)
LINNET_FIELDS(Reduce<uint8_t>, passes)
LINNET_FIELDS(Softmax, rows, length, logarithm)
LINNET_FIELDS(ColumnSoftmax, lines, length, step, logarithm, columns, blocks_per_run, weights, transposed)
LINNET_FIELDS(Normalize, rows, length, epsilon, centers)
LINNET_FIELDS(Resize, outer, inner, line, image_size, down, across, converts_bytes, converted)
LINNET_FIELDS(Recurrent, kind, steps, gates, size, sequences, reverse, couples_gates, cell_clip, functions, strip,
              h_place, c_place, bias_place)
LINNET_FIELDS(Int8Layer, geometry, rows, channels, panel_bytes, type, has_byte_residual, rescale)
LINNET_FIELDS(Int8Gemm, layer, depth, run_length, narrow_weights, copies, layout, row_offsets, run_offsets, windows,
              row_sums, kernel_scratch)
LINNET_FIELDS(Int8Window, layer, kind, is_depthwise_3x3)
LINNET_FIELDS(StageRows, first_operand, x, y, extent, stride, pad, input_rows, input_row_bytes, rows, row_bytes, band_rows, capacity)
LINNET_FIELDS(Int8Chain::Stage, sliding, product, split, window, buffer)
LINNET_FIELDS(Int8Chain, stages, rows, band_operations)
LINNET_FIELDS(Scaling<true>, rows, columns, is_signed, is_int16)
LINNET_FIELDS(Scaling<false>, rows, columns, is_signed, is_int16)
LINNET_FIELDS(Int8Add, count, rescale)
LINNET_FIELDS(TableLookup, count, flips)
