// What differs between targets: tail calls, catch objects, argument blocks, alignment, and the
// address space of functions. `cargo xtask compare triples` compiles it for each.
#include "handles.h"

struct Copied {
  Copied(int);
  Copied(const Copied &);
  ~Copied();
  int value;
};
struct alignas(32) Aligned {
  char bytes[32];
};
void take(Copied, int);
void see(const void *);
int may_throw(int);

struct Task {
  struct promise_type {
    std::coroutine_handle<> next = std::noop_coroutine();
    long double result;
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().next;
      }
    };
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    void return_value(long double value) { result = value; }
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter) {
    handle.promise().next = waiter;
    return handle;
  }
  long double await_resume() { return handle.promise().result; }
};

Task leaf(char small, long long wide, double real) {
  Aligned local;
  see(&local);
  co_await std::suspend_always{};
  see(&local);
  co_return small + wide + real;
}

Task passes_objects(Copied argument) {
  take(argument, may_throw(1));
  co_await leaf(1, 2, 3);
  take(Copied(2), argument.value);
  co_return 0;
}

#ifdef __cpp_exceptions
Task catches(int n) {
  try {
    n += co_await leaf(1, n, 3);
    may_throw(n);
  } catch (const Copied &by_reference) {
    see(&by_reference);
    n = by_reference.value;
  } catch (int by_value) {
    see(&by_value);
  }
  co_return co_await leaf(2, n, 4);
}
#endif

bool drives() {
  Task task = leaf(1, 2, 3);
  task.handle.resume();
  return task.handle.done();
}
