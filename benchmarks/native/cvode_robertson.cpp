// benchmarks/models/robertson.toml in CVODE: BDF with the analytic Jacobian and a dense solver, allocated
// once and reinitialised for each machine.

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>

namespace {

constexpr int species = 3;
constexpr double duration = 40;
constexpr std::array<double, species> start{1, 0, 0};

struct Constants {
  double slow, medium, fast;
};

int rates(double /*time*/, N_Vector state, N_Vector out, void* data) {
  const auto& k = *static_cast<const Constants*>(data);
  const double* y = NV_DATA_S(state);
  double* rate = NV_DATA_S(out);
  rate[0] = k.medium * y[1] * y[2] - k.slow * y[0];
  rate[2] = k.fast * y[1] * y[1];
  rate[1] = -rate[0] - rate[2];
  return 0;
}

int jacobian(double /*time*/, N_Vector state, N_Vector /*rate*/, SUNMatrix out, void* data,
             N_Vector /*spare*/, N_Vector /*spare*/, N_Vector /*spare*/) {
  const auto& k = *static_cast<const Constants*>(data);
  const double* y = NV_DATA_S(state);
  const double by_b = k.medium * y[2];
  const double by_c = k.medium * y[1];
  const double pairing = 2 * k.fast * y[1];
  const std::array columns{-k.slow, k.slow, 0.0, by_b, -by_b - pairing, pairing, by_c, -by_c, 0.0};
  std::ranges::copy(columns, SM_DATA_D(out));
  return 0;
}

}  // namespace

/// Reads 3 rate constants and writes 3 final amounts for each machine; NaN if CVODE fails.
extern "C" void robertson(std::size_t count, const void* machines, double relative, double* absolute,
                          double* ends) {
  SUNContext context = nullptr;
  SUNContext_Create(SUN_COMM_NULL, &context);
  N_Vector state = N_VNew_Serial(species, context);
  N_VEnableFusedOps_Serial(state, SUNTRUE);
  N_Vector floors = N_VMake_Serial(species, absolute, context);
  SUNMatrix matrix = SUNDenseMatrix(species, species, context);
  SUNLinearSolver solver = SUNLinSol_Dense(state, matrix, context);
  Constants constants{};

  std::ranges::copy(start, NV_DATA_S(state));
  void* cvode = CVodeCreate(CV_BDF, context);
  CVodeInit(cvode, rates, 0, state);
  CVodeSVtolerances(cvode, relative, floors);
  CVodeSetUserData(cvode, &constants);
  CVodeSetLinearSolver(cvode, solver, matrix);
  CVodeSetJacFn(cvode, jacobian);
  CVodeSetMaxNumSteps(cvode, 100000);

  for (std::size_t i = 0; i < count; ++i) {
    constants = static_cast<const Constants*>(machines)[i];
    std::ranges::copy(start, NV_DATA_S(state));
    CVodeReInit(cvode, 0, state);
    double time = 0;
    if (CVode(cvode, duration, state, &time, CV_NORMAL) < 0) {
      N_VConst(std::numeric_limits<double>::quiet_NaN(), state);
    }
    std::copy_n(NV_DATA_S(state), species, ends + species * i);
  }

  CVodeFree(&cvode);
  SUNLinSolFree(solver);
  SUNMatDestroy(matrix);
  N_VDestroy(floors);
  N_VDestroy(state);
  SUNContext_Free(&context);
}
