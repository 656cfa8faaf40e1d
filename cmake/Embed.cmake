# pgsim_embed(TARGET FUNCTION DIRECTORY FILE...) compiles files into a target, byte for byte. It defines
# `std::span<const EmbeddedFile> pgsim::sim::FUNCTION()`, which names each by its path from DIRECTORY.
function(pgsim_embed target function directory)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${function}.cc")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFUNCTION=${function}" "-DDIRECTORY=${directory}" "-DFILES=${ARGN}"
            "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  # The linter reads each target's one file without building anything first.
  set_source_files_properties("${output}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  function(pgsim_literal variable hex)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    set(${variable} "\"${escaped}\"sv" PARENT_SCOPE)
  endfunction()

  set(rows "")
  foreach(path IN LISTS FILES)
    file(RELATIVE_PATH name "${DIRECTORY}" "${path}")
    string(HEX "${name}" name)
    file(READ "${path}" content HEX)
    pgsim_literal(name "${name}")
    pgsim_literal(content "${content}")
    string(APPEND rows "      {${name}, ${content}},\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"sim/base/embedded.h\"

namespace pgsim::sim {

std::span<const EmbeddedFile> ${FUNCTION}() {
  using namespace std::string_view_literals;
  static constexpr EmbeddedFile kFiles[] = {
${rows}  };
  return kFiles;
}

}  // namespace pgsim::sim
")
endif()
