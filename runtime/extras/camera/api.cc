// The C API of camera frames.
#include "runtime/api/boundary.h"
#include "runtime/extras/camera/frame.h"

linnet_status linnet_session_set_input_frame(linnet_session* session, size_t index, const linnet_frame* frame,
                                             const linnet_frame_options* options, linnet_transform* to_frame) {
  return linnet::Guard(__func__, session, {frame}, [&]() -> linnet::Status {
    LINNET_ASSIGN(linnet::Buffer* const memory, session->MemoryForInput(index));
    LINNET_ASSIGN(const linnet::Picture picture,
                  linnet::ConvertFrame(*frame, options ? *options : linnet_frame_options{},
                                       session->context().model.inputs[index], *memory));
    if (to_frame) *to_frame = picture.to_frame;
    return session->SetInput(index, picture.tensor);
  });
}
