# The package as users get it. Sourced by `run`, which defines `scratch` and `step`.

step "A wheel from the sdist, through auditwheel, installed with no compiler"
python -m build --outdir "$scratch/dist" >/dev/null
auditwheel repair "$scratch"/dist/*.whl --wheel-dir "$scratch/wheels"
python -m venv "$scratch/user"
"$scratch/user/bin/pip" install --only-binary :all: "$scratch"/wheels/*.whl

step "That install on real speech, outside the checkout"
sessions=$FASTSPK_SPEECH/sessions
(
  cd "$scratch"
  user/bin/fastspk fit "$sessions/enroll" -o sessions.fspk
  user/bin/fastspk identify sessions.fspk "$sessions/test" --false-accept-rate 0.2 |
    awk -F'\t' 'index($1, "/" $2 "/") { named++ } END { print named, "of", NR, "named"; exit !(named > 0.7 * NR) }'
)

step "That install where no cache can be written"
# Files in the place of its cache folders stop even root from writing them.
package=$(echo "$scratch"/user/lib/*/site-packages/fastspk)
rm -r "$package/kernels/__pycache__"
touch "$package/kernels/__pycache__"
env -u XDG_CACHE_HOME -u NUMBA_CACHE_DIR HOME=/dev/null "$scratch/user/bin/fastspk" demo
