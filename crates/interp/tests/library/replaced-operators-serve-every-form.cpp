// A program that replaces the plain `operator new` and `operator delete` sees the array, sized and
// nothrow forms too, and so the frames of its coroutines.
#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

static int live;
static bool is_full;

void *operator new(std::size_t size) {
  if (is_full) throw std::bad_alloc();
  return ++live, malloc(size);
}

void operator delete(void *block) noexcept { --live, free(block); }

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static Task get_return_object_on_allocation_failure() { return {}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::throw_with_nested(std::logic_error("outer")); }
  };
  std::coroutine_handle<> handle;
};

[[gnu::noinline]] static Task fail() {
  throw 7;
  co_return;
}

int main() {
  int *volatile array = new int[3];
  Task task = fail();
  // prints: 2 live
  printf("%d live\n", live);
  try {
    task.handle.resume();
  } catch (const std::exception &outer) {
    try {
      std::rethrow_if_nested(outer);
    } catch (int inner) {
      // prints: outer 7
      printf("%s %d\n", outer.what(), inner);
    }
  }
  task.handle.destroy();
  delete[] array;
  is_full = true;
  bool has_frame = bool(fail().handle);
  // prints: 0 live, frame 0, uncaught 0
  printf("%d live, frame %d, uncaught %d\n", live, has_frame, std::uncaught_exceptions());
}
