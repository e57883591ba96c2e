// Trees, lists and hash tables work, though their links and buckets are the library's business.
#include <cstdio>
#include <cstdlib>
#include <list>
#include <set>
#include <string>
#include <unordered_map>

template <class Iterator> void show(Iterator first, Iterator last) {
  for (; first != last; ++first) std::printf("%d,", *first);
  std::puts("");
}

int main() {
  std::set<int> set;
  for (int i = 0; i < 200; ++i) set.insert(i * 7 % 200);
  for (int i = 0; i < 200; ++i)
    if (i * 13 % 200 % 40 != 3) set.erase(i * 13 % 200);
  std::set<int> copy = set;
  copy.insert({-1, 500});
  // prints: 3,43,83,123,163,
  show(set.begin(), set.end());
  // prints: 500,163,123,83,43,3,-1,
  show(copy.rbegin(), copy.rend());
  while (!set.empty()) set.erase(set.begin());
  set.insert(9);
  // prints: 9,
  show(set.begin(), set.end());

  std::list<int> list{3, 1, 4, 2}, other;
  list.sort();
  list.reverse();
  list.pop_front();
  other.swap(list);
  // prints: 3,2,1,
  show(other.begin(), other.end());

  std::unordered_map<std::string, int> counts;
  for (int i = 0; i < 40; ++i) ++counts[std::to_string(i % 30)];
  // prints: 30 2 12 -7 255
  std::printf("%zu %d %d %d %ld\n", counts.size(), counts["3"], std::stoi("12"), std::atoi(" -7x"),
              std::strtol("0xff", nullptr, 0));
}
