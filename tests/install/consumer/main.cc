#include <pgsim/pgsim.h>

#include <iostream>

int main() {
  const pgsim::Options options{.cluster = {{.name = "raycluster.yaml"}},
                               .job = {"vllm", "tensor_parallel_size=4"}};
  const pgsim::Result result = pgsim::Answer(pgsim::Question::kCheck, {}, options).front();
  std::cout << result.text << result.error;
  return static_cast<int>(result.status);
}
