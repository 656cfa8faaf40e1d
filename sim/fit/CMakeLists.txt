pgsim_folder(fit PUBLIC absl::status absl::statusor PRIVATE absl::strings ${CMAKE_DL_LIBS})
target_compile_features(pgsim_fit PUBLIC cxx_std_20)

# CBC is loaded at first need (coin.cc), so the build takes only its headers and its name.
target_include_directories(pgsim_fit SYSTEM PRIVATE "${PGSIM_CBC_INCLUDE_DIR}")
target_compile_definitions(pgsim_fit PRIVATE PGSIM_CBC_SONAME="${PGSIM_CBC_SONAME}")
