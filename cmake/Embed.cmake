# A script that writes nnacl's sources into the table of converter/emit/standalone/source_files.h.
#   cmake -DROOT=<checkout> -DENUMS=<nnacl/enums.h> -DOUTPUT=<file> -P Embed.cmake
file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/nnacl/*.h ${ROOT}/nnacl/*.cc ${ROOT}/nnacl/*.inc)
set(rows "")
foreach(path IN LISTS paths ITEMS base/rounding.h nnacl/enums.h LICENSE)
  if(path STREQUAL nnacl/enums.h)
    file(READ ${ENUMS} text)
  else()
    file(READ ${ROOT}/${path} text)
  endif()
  string(APPEND rows "{\"${path}\", R\"linnet(${text})linnet\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"converter/emit/standalone/source_files.h\"
using std::string_view_literals::operator\"\"sv;
std::span<const linnet::standalone::SourceFile> linnet::standalone::LibrarySources() {
static constexpr SourceFile kFiles[]{\n${rows}};\nreturn kFiles;\n}\n")
