// A handler takes the library's exceptions and the program's by any public base, and gets that part
// of the object. dynamic_cast goes by the same bases.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <typeinfo>

struct A { virtual ~A() {} int a = 1; };
struct B { virtual ~B() {} int b = 2; };
struct Both : A, B {};
struct Left : virtual A {};
struct Right : virtual A {};
struct Diamond : Left, Right {};
struct Hidden : private B {};
struct Mine : std::runtime_error { using runtime_error::runtime_error; };

template <class Thrower> void attempt(Thrower thrower) {
  try {
    thrower();
  } catch (const std::logic_error &error) {
    std::printf("logic %s\n", error.what());
  } catch (const std::exception &error) {
    std::printf("exception %s\n", error.what());
  } catch (B &part) {
    std::printf("B %d\n", part.b);
  } catch (A &part) {
    std::printf("A %d\n", part.a);
  } catch (const char *text) {
    std::printf("text %s\n", text);
  } catch (...) {
    std::puts("other");
  }
}

int main() {
  // prints: logic bad
  attempt([] { throw std::invalid_argument("bad"); });
  // prints: exception mine
  attempt([] { throw Mine(std::string("mine")); });
  // prints: logic stoi
  attempt([] { std::stoi("x"); });
  // prints: exception kept
  attempt([] { std::rethrow_exception(std::make_exception_ptr(std::overflow_error("kept"))); });
  // prints: B 2
  attempt([] { throw Both(); });
  // prints: A 1
  attempt([] { throw Diamond(); });
  // prints: other
  attempt([] { throw Hidden(); });
  // prints: text plain
  attempt([] { throw "plain"; });

  Both both;
  A *part = &both;
  // prints: 2 4Both
  std::printf("%d %s\n", dynamic_cast<B *>(part)->b, typeid(*part).name());
  // prints: exception std::bad_cast
  attempt([&] { (void)dynamic_cast<Diamond &>(*part); });
}
