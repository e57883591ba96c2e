cmake_minimum_required(VERSION 3.16)
project(counter CXX)
set(CMAKE_CXX_STANDARD 20)
add_executable(counter main.cpp count.cpp)
