// A variadic function gets structs by value, and can hand its list on to the library.
#include <cstdarg>
#include <cstdio>
#include <string>

static void say_twice(const char *format, ...) {
  va_list list, copy;
  va_start(list, format);
  va_copy(copy, list);
  vprintf(format, list);
  char text[8];
  vsnprintf(text, sizeof text, format, copy);
  puts(text);
  va_end(list);
  va_end(copy);
}

struct Large {
  long a, b, c;
};

static long sum(int, long first, ...) {
  va_list list;
  va_start(list, first);
  Large large = va_arg(list, Large);
  int small = va_arg(list, int);
  long double last = va_arg(list, long double);
  va_end(list);
  return first + large.a + large.b + large.c + small + last;
}

int main() {
  // prints: 1 a 2.50 3.0    5 -6
  // prints: 1 a 2.5
  say_twice("%d %s %.2f %.1Lf %*d %lld\n", 1, "a", 2.5, 3.0L, 4, 5, -6LL);
  // prints: 654321 1.500000
  printf("%ld %s\n", sum(0, 1, Large{20, 300, 4000}, 50000, 600000.0L), std::to_string(1.5).c_str());
}
