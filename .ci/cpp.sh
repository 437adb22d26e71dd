# The core without Python. Sourced by `run`, which defines `scratch` and `step`.

build_core() {
  local folder=$scratch/$1
  shift
  cmake -S . -B "$folder" -G Ninja -DFASTSPK_TESTS=ON -DFASTSPK_WERROR=ON "$@" >/dev/null
  cmake --build "$folder"
  ctest --test-dir "$folder" --output-on-failure
}

step "The C++ tests under AddressSanitizer and UBSan"
build_core sanitized -DFASTSPK_SANITIZE=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1

step "An outside program against the installed CMake package"
build_core native
cmake --install "$scratch/native" --prefix "$scratch/prefix" >/dev/null
cmake -S examples/cpp -B "$scratch/example" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
cmake --build "$scratch/example"
"$scratch/example/kernel_pca"
"$scratch/native/bench_core"

if [ "$(uname -m)" = x86_64 ]; then
  step "The C++ tests on aarch64, under QEMU"
  if ! command -v aarch64-linux-gnu-g++ >/dev/null || ! command -v qemu-aarch64 >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq g++-aarch64-linux-gnu qemu-user >/dev/null
  fi
  build_core arm -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-L;/usr/aarch64-linux-gnu"

  step "The core and its tests built for Windows by clang, with no need of the compiler's CPU model"
  if ! command -v x86_64-w64-mingw32-g++-posix >/dev/null || ! command -v clang++ >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq clang g++-mingw-w64-x86-64-posix >/dev/null
  fi
  runtime=$(dirname "$(x86_64-w64-mingw32-g++-posix -print-libgcc-file-name)")
  cmake -S . -B "$scratch/windows" -G Ninja -DFASTSPK_TESTS=ON -DFASTSPK_WERROR=ON -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_COMPILER_TARGET=x86_64-w64-mingw32 \
    -DCMAKE_CXX_FLAGS="-nostdinc++ -isystem $runtime/include/c++ -isystem $runtime/include/c++/x86_64-w64-mingw32" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$runtime -pthread" >/dev/null
  cmake --build "$scratch/windows"
  if x86_64-w64-mingw32-nm "$scratch/windows/libfastspk.a" | grep __cpu_model; then exit 1; fi
fi
