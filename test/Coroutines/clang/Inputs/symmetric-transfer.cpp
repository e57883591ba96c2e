#include "coroutine.h"

struct HandOver : Pause {
  void *next;
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) noexcept { return {next}; }
};

Task second() {
  printf("second\n");
  co_return;
}

Task first(void *next) {
  printf("first\n");
  co_await HandOver{{}, next};
}

int main() {
  Task later = second();
  first(later.frame).step();
}
