// The little of <coroutine> that Clang needs, so that the IR beside this folder stays short.
extern "C" int printf(const char *, ...);

namespace std {
template <class Result, class...> struct coroutine_traits { using promise_type = Result::promise_type; };

template <class Promise = void> struct coroutine_handle {
  void *frame;
  static coroutine_handle from_address(void *frame) noexcept { return {frame}; }
  void *address() const noexcept { return frame; }
  operator coroutine_handle<>() const noexcept { return {frame}; }
};
} // namespace std

struct Pause {
  bool await_ready() noexcept { return false; }
  void await_suspend(std::coroutine_handle<>) noexcept {}
  void await_resume() noexcept {}
};

struct Task {
  struct promise_type {
    int value;
    Task get_return_object() noexcept { return {__builtin_coro_promise(this, alignof(promise_type), true)}; }
    Pause initial_suspend() noexcept { return {}; }
    Pause final_suspend() noexcept { return {}; }
    Pause yield_value(int next) noexcept { value = next; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { printf("unhandled\n"); }
  };
  void *frame;
  bool step() { __builtin_coro_resume(frame); return !__builtin_coro_done(frame); }
  int value() { return static_cast<promise_type *>(__builtin_coro_promise(frame, alignof(promise_type), false))->value; }
  ~Task() { __builtin_coro_destroy(frame); }
};
