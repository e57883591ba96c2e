// The C library's functions for text, numbers and order. Optimisers turn some into others.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctype.h>
#include <thread>

template <class T> static T hidden(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

[[gnu::noinline]] static const char *name(int number) {
  switch (number) {
  case 0: return "zero";
  case 1: return "one";
  case 2: return "two";
  case 3: return "three";
  default: return "many";
  }
}

[[gnu::destructor(200)]] static void last() { puts("last"); }
[[gnu::destructor(300)]] static void first() { puts("first"); }

int main() {
  int numbers[] = {5, 3, 1, 4, 2}, key = 4;
  qsort(numbers, 5, sizeof(int), order);
  int *found = (int *)bsearch(&key, numbers, 5, sizeof(int), order);
  // prints: 12345 3
  for (int number : numbers) printf("%d", number);
  printf(" %td\n", found - numbers);

  char *end;
  double x = strtod(hidden(" 25e-1ex"), &end), whole;
  int exponent;
  double fraction = frexp(x, &exponent), part = modf(x, &whole);
  // prints: ex 0.625 2 2 0.5 10 3 -0.2027 0
  printf("%s %g %d %g %g %g %ld %.4f %d\n", end, fraction, exponent, whole, part,
         ldexp(x, exponent), lround(x), sin(x) + cos(x), std::isinf(x));

  char text[32] = ",a,b;;c";
  // prints: a b c onetw 2 2 0
  for (char *token = strtok(text, ",;"); token; token = strtok(nullptr, ",;")) printf("%s ", token);
  const char *one = name(hidden(1));
  strncat(strcpy(text, one), name(hidden(2)), 2);
  printf("%s %zu %zu %d\n", text, strspn(one, "no"), strcspn(one, "e"), strcasecmp(one, "ONE"));
  // prints: O 1 0 O
  printf("%c %d %d %c\n", toupper(*one), !!isprint(*one), (*__ctype_b_loc())[+*one] & _ISdigit,
         (*__ctype_toupper_loc())[+*one]);

  using namespace std::chrono;
  auto start = steady_clock::now();
  std::this_thread::sleep_for(20ms);
  // prints: 1
  printf("%d\n", steady_clock::now() - start >= 20ms);
  // prints: first
  // prints: last
}
