cmake_minimum_required(VERSION 3.22)
project(eight_threads LANGUAGES CXX)

if(CLYOKE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(clyoke GIT_REPOSITORY ${CLYOKE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(clyoke)
else()
  find_package(clyoke REQUIRED)
endif()

add_executable(eight_threads main.cpp)
target_link_libraries(eight_threads PRIVATE clyoke::clyoke)
