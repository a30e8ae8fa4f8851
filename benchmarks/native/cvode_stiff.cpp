// Ensembles of the stiff problems in CVODE: BDF with a dense solver, allocated once and reinitialised for
// each machine.

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunlinsol/sunlinsol_lapackdense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <algorithm>
#include <cstddef>

#include "stiff_problems.hpp"

namespace stiff {

/// `Job` in benchmarks/ensembles/cvode_peer.py has the same members.
struct Job {
  std::size_t count;
  const double* machines;  // A row of parameters for each.
  const double* shared;
  double duration;
  int order;   // The highest that BDF may use.
  int lapack;  // Whether LAPACK factors the matrix, in place of SUNDIALS's own code.
  double relative;
  double* absolute;  // For each state.
  double* ends;      // Gets a row of final states for each machine. One that fails leaves its row alone.
};

/// What Python calls for one problem. `start` and `rates` are for the reference, and read the first machine.
struct Functions {
  void (*solve)(const Job&);
  void (*start)(const Job&, double* state);
  void (*rates)(const Job&, double time, const double* state, double* out);
};

namespace {

constexpr long most_steps = 2'000'000;

template <class Problem>
int rates(double time, N_Vector state, N_Vector out, void* problem) {
  return static_cast<Problem*>(problem)->rates(time, NV_DATA_S(state), NV_DATA_S(out)) ? 0 : 1;
}

/// Null asks for difference quotients.
template <class Problem>
CVLsJacFn jacobian() {
  if constexpr (requires { &Problem::jacobian; }) {
    return [](double time, N_Vector state, N_Vector, SUNMatrix out, void* problem, N_Vector, N_Vector,
              N_Vector) {
      static_cast<Problem*>(problem)->jacobian(time, NV_DATA_S(state), {SM_DATA_D(out), Problem::states});
      return 0;
    };
  }
  return nullptr;
}

template <class Problem>
void solve(const Job& job) {
  SUNContext context = nullptr;
  SUNContext_Create(SUN_COMM_NULL, &context);
  SUNContext_ClearErrHandlers(context);  // A search for settings meets failures, which need no message.
  N_Vector state = N_VNew_Serial(Problem::states, context);
  N_VEnableFusedOps_Serial(state, SUNTRUE);
  N_VConst(0, state);
  N_Vector absolute = N_VMake_Serial(Problem::states, job.absolute, context);
  SUNMatrix matrix = SUNDenseMatrix(Problem::states, Problem::states, context);
  SUNLinearSolver solver =
      (job.lapack != 0 ? SUNLinSol_LapackDense : SUNLinSol_Dense)(state, matrix, context);
  Problem problem(job.machines, job.shared);

  void* cvode = CVodeCreate(CV_BDF, context);
  CVodeSetMaxOrd(cvode, job.order);
  CVodeInit(cvode, rates<Problem>, 0, state);
  CVodeSVtolerances(cvode, job.relative, absolute);
  CVodeSetUserData(cvode, &problem);
  CVodeSetLinearSolver(cvode, solver, matrix);
  CVodeSetJacFn(cvode, jacobian<Problem>());
  CVodeSetMaxNumSteps(cvode, most_steps);
  CVodeSetMaxHnilWarns(cvode, -1);  // These would go to standard output, among the tables.

  for (std::size_t i = 0; i < job.count; ++i) {
    problem = Problem(job.machines + i * Problem::drawn, job.shared);
    N_VConst(0, state);
    problem.start(NV_DATA_S(state));
    CVodeReInit(cvode, 0, state);
    double time = 0;
    if (CVode(cvode, job.duration, state, &time, CV_NORMAL) >= 0)
      std::copy_n(NV_DATA_S(state), Problem::states, job.ends + i * Problem::states);
  }

  CVodeFree(&cvode);
  SUNLinSolFree(solver);
  SUNMatDestroy(matrix);
  N_VDestroy(absolute);
  N_VDestroy(state);
  SUNContext_Free(&context);
}

template <class Problem>
constexpr Functions functions{
    solve<Problem>, [](const Job& job, double* state) { Problem(job.machines, job.shared).start(state); },
    [](const Job& job, double time, const double* state, double* out) {
      Problem(job.machines, job.shared).rates(time, state, out);
    }};

}  // namespace

extern "C" const Functions robertson = functions<Robertson>;
extern "C" const Functions hires = functions<Hires>;
extern "C" const Functions van_der_pol = functions<VanDerPol>;
extern "C" const Functions ring_modulator = functions<RingModulator>;
extern "C" const Functions beam = functions<Beam>;
extern "C" const Functions enclosure = functions<Enclosure>;

}  // namespace stiff
