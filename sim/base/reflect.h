// The fields of a plain struct, without anyone listing them. Boost.PFR does this from version 1.75, which
// Debian 12 and Ubuntu 22.04 do not have by default.
#pragma once

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <cstddef>
#include <utility>

namespace pgsim::sim {

struct AnyField {
  template <typename T>
  operator T() const&&;  // NOLINT(google-explicit-constructor)
};

template <typename T, size_t... kEach>
constexpr size_t FieldCount(std::index_sequence<kEach...> /*tried*/) {
  if constexpr (requires { T{(void(kEach), AnyField())...}; }) {
    return sizeof...(kEach);
  } else {
    return FieldCount<T>(std::make_index_sequence<sizeof...(kEach) - 1>());
  }
}

// A wrong count, or a struct with too many fields, does not compile.
template <typename T, typename Visitor>
[[gnu::always_inline]] inline void VisitFields(const T& object, const Visitor& visit) {
  constexpr size_t kCount = FieldCount<T>(std::make_index_sequence<32>());
  static_assert(kCount > 0 && kCount < 32);
#define PGSIM_VISIT_FIELDS(z, count, unused)                   \
  if constexpr (kCount == (count)) {                           \
    const auto& [BOOST_PP_ENUM_PARAMS(count, field)] = object; \
    visit(BOOST_PP_ENUM_PARAMS(count, field));                 \
  }
  BOOST_PP_REPEAT_FROM_TO(1, 32, PGSIM_VISIT_FIELDS, )
#undef PGSIM_VISIT_FIELDS
}

}  // namespace pgsim::sim
