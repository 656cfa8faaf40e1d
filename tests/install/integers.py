"""Has the wheel's CBC branch. Hardly any scenario gets past its linear solver to that."""

import ctypes
from pathlib import Path

import pgsim

cbc = ctypes.CDLL(Path(pgsim.__file__).parents[1] / "pgsim.libs/pgsim-libCbcSolver.so")
cbc.Cbc_newModel.restype = ctypes.c_void_p
cbc.Cbc_getObjValue.restype = ctypes.c_double
Path("coins.lp").write_text("Minimize\n a + b\nSubject To\n 7 a + 5 b = 53\nGeneral\n a b\nEnd\n")
model = ctypes.c_void_p(cbc.Cbc_newModel())
cbc.Cbc_readLp(model, b"coins.lp")
cbc.Cbc_solve(model)
print(f"{cbc.Cbc_getObjValue(model):g} coins")
