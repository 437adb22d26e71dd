#pragma once

#include "fastspk/cepstra.hpp"
#include "fastspk/convolution.hpp"
#include "fastspk/fobos.hpp"
#include "fastspk/gmm.hpp"
#include "fastspk/gram.hpp"
#include "fastspk/lanczos.hpp"
#include "fastspk/network.hpp"
#include "fastspk/quantised.hpp"
#include "fastspk/simd.hpp"
#include "fastspk/spectrum.hpp"
