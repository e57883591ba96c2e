#include "generator.h"
#include "step.h"

Generator count(int below) {
  for (int i = 0; i < below; i += step)
    co_yield i;
}
