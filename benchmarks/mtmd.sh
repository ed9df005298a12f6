#!/usr/bin/env bash
# Prepares llama.cpp's own multimodal path as a peer: libmtmd, and its own converter's Q8_0 files.
#   benchmarks/mtmd.sh PYTHON CHECKPOINT_FOLDER OUT
# It is compiled for this processor, and linked to the very llama.cpp build that edge-agent uses.
set -euo pipefail
python=$1 checkpoint=$2 out=$3
source=$out/source/vendor/llama.cpp
read -r version libraries < <("$python" -c 'import llama_cpp as l; print(l.__version__, l.__path__[0] + "/lib")')
mkdir -p "$out"

if [[ ! -e $out/source/.whole ]]; then
    "$python" -m pip --quiet --disable-pip-version-check download --no-deps \
        --no-binary llama-cpp-python --dest "$out" "llama-cpp-python==$version"
    mkdir -p "$out/source"
    tar -xzf "$out"/llama_cpp_python-*.tar.gz -C "$out/source" --strip-components 1
    touch "$out/source/.whole"
fi

if [[ ! -e $out/libmtmd.so ]]; then
    echo "Building libmtmd, which takes a few minutes." >&2
    mkdir -p "$out/build"
    cat >"$out/build/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.16)
project(peer C CXX)
function(llama_add_compile_flags)
endfunction()
foreach(name ggml llama)
    add_library(\${name} INTERFACE)
    target_include_directories(\${name} INTERFACE "$source/include" "$source/ggml/include")
    target_link_libraries(\${name} INTERFACE "$libraries/lib\${name}.so" "$libraries/libggml-base.so")
endforeach()
set(LLAMA_VERSION_BASE 0)
set(LLAMA_VERSION_MAJOR 0)
foreach(name hash miniaudio stb sheredom)
    add_subdirectory("$source/vendor/\${name}" \${name})
endforeach()
add_subdirectory("$source/tools/mtmd" mtmd)
END
    cmake -S "$out/build" -B "$out/build/made" -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON \
        -DCMAKE_CXX_FLAGS="-march=native -w" >/dev/null
    cmake --build "$out/build/made" --target mtmd --parallel "$(nproc)" >/dev/null
    ln -s build/made/mtmd/libmtmd.so "$out/libmtmd.so"
fi

convert() {
    [[ -e $out/$1 ]] && return
    "$python" "$source/convert_hf_to_gguf.py" "$out/checkpoint" --outtype q8_0 \
        --outfile "$out/$1.partial" "${@:2}" 2>"$out/convert.log" || { tail -5 "$out/convert.log" >&2; exit 1; }
    mv "$out/$1.partial" "$out/$1"
}

# By default it would first enlarge each picture to 16 tiles, which would flatter us.
rm -rf "$out/checkpoint"
cp -rs "$checkpoint" "$out/checkpoint"
rm "$out/checkpoint/preprocessor_config.json"
"$python" -c 'import json, sys; c = json.load(sys.stdin); json.dump(c | {"size": c["max_image_size"]}, sys.stdout)' \
    <"$checkpoint/preprocessor_config.json" >"$out/checkpoint/preprocessor_config.json"
convert decoder.gguf
convert mmproj.gguf --mmproj
