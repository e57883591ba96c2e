constexpr int step = 2;
