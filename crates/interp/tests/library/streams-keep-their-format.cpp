// std::cout prints numbers and text in the format that manipulators set. At -O2 the headers bring
// part of the code, which reads the stream's fields, and at -O0 they do not.
#include <iomanip>
#include <iostream>

int main() {
  using std::cout;
  // prints: hi42 1 -2 3.5 1 7 2.5-3
  cout << "hi" + std::to_string(42) << ' ' << 1 << " " << -2L << " " << 3.5 << " " << true << " "
       << 7u << " " << 2.5f << short(-3) << std::endl;
  std::cerr << "elsewhere\n";
  // prints: ff   12false00070.33a000|
  cout << std::hex << 255 << std::dec << std::setw(5) << 12 << std::boolalpha << false
       << std::setfill('0') << std::setw(4) << 7 << std::fixed << std::setprecision(2) << 1.0 / 3
       << std::left << std::setw(4) << "a" << "|\n" << std::flush;
  // prints: xyz
  cout.put('x').write("yz\n", 3);
}
