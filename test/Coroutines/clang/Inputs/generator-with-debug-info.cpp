#include "coroutine.h"

Task squares(int count) {
  for (int i = 1; i <= count; ++i)
    co_yield i * i;
}

int main() {
  for (Task task = squares(3); task.step();)
    printf("%d\n", task.value());
}
