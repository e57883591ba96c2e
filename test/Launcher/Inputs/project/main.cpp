#include "generator.h"

#include <cstdio>

int main() {
  auto handle = count(7).handle;
  int sum = 0;
  for (handle.resume(); !handle.done(); handle.resume())
    sum += handle.promise().value;
  handle.destroy();
  std::printf("sum %d\n", sum);
}
