#include "coroutine.h"

struct Guard {
  int id;
  ~Guard() { printf("drop %d\n", id); }
};

Task thrower() {
  Guard guard{7};
  co_yield 1;
  throw 2;
}

int main() {
  for (Task task = thrower(); task.step();)
    printf("%d\n", task.value());
}
