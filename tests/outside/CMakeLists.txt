# The documented example, and beside it a program to run under the sanitizers.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

add_subdirectory(../../docs/eight-threads example)
add_executable(many_threads many_threads.cpp)
target_link_libraries(many_threads PRIVATE clyoke::clyoke)
