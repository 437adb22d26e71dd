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
fi
