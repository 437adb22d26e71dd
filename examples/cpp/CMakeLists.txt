cmake_minimum_required(VERSION 3.20)
project(kernel_pca LANGUAGES CXX)

find_package(fastspk 0.1 REQUIRED)
add_executable(kernel_pca kernel_pca.cpp)
target_link_libraries(kernel_pca PRIVATE fastspk::fastspk)
