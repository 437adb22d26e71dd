from fastspk.reference import *  # until the extension is built
