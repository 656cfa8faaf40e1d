# CBC is loaded at first need (coin.cc), so the build takes only its headers.
find_path(PGSIM_CBC_INCLUDE_DIR coin/Cbc_C_Interface.h REQUIRED)

add_library(pgsim_fit STATIC
  bin.cc bounds.cc check.cc coin.cc conflict.cc device_packing.cc expand.cc first_fit.cc
  knapsack.cc limits.cc matching.cc node_model.cc packing.cc pattern_lp.cc pattern_model.cc
  reduce.cc repair.cc solve.cc validate.cc)
target_compile_features(pgsim_fit PUBLIC cxx_std_20)
target_include_directories(pgsim_fit PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/../..")
target_include_directories(pgsim_fit SYSTEM PRIVATE "${PGSIM_CBC_INCLUDE_DIR}")
target_link_libraries(pgsim_fit PUBLIC absl::status absl::statusor PRIVATE absl::strings ${CMAKE_DL_LIBS})
