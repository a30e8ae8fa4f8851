#include "kernel/kernel.hpp"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "base/parallel.hpp"
#include "kernel/emit.hpp"
#include "kernel/maths.hpp"

namespace uq::kernel {
namespace {

void throw_if(LLVMErrorRef error) {
  if (error == nullptr) return;
  const std::unique_ptr<char, decltype(&LLVMDisposeErrorMessage)> text(LLVMGetErrorMessage(error),
                                                                       LLVMDisposeErrorMessage);
  throw std::runtime_error(std::string("LLVM could not compile the model: ") + text.get());
}

template <typename Pointer, void (*Dispose)(Pointer)>
using Owned =
    std::unique_ptr<std::remove_pointer_t<Pointer>, std::integral_constant<void (*)(Pointer), Dispose>>;

LLVMTargetMachineRef make_machine(const Target& target, Tier tier) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
  const Owned<char*, LLVMDisposeMessage> triple(LLVMGetDefaultTargetTriple());
  LLVMTargetRef family = nullptr;
  if (LLVMGetTargetFromTriple(triple.get(), &family, nullptr) != 0) {
    throw std::runtime_error("LLVM has no back end for this processor");
  }
  return LLVMCreateTargetMachine(family, triple.get(), target.cpu.c_str(), target.features.c_str(),
                                 tier == Tier::unoptimised ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess,
                                 LLVMRelocPIC, LLVMCodeModelSmall);
}

std::string name_of(std::size_t kernel, Tier tier) {
  return (tier == Tier::unoptimised ? "unoptimised" : "optimised") + std::to_string(kernel);
}

/// Kernels that one thread compiles.
struct Share {
  std::vector<std::size_t> kernels;
  std::size_t tasks = 0;
  Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> object;
};

/// Longest first, each to the share that has least so far.
std::vector<Share> share_out(const std::vector<std::size_t>& kernels,
                             const std::vector<Lowered>& lowered_kernels, std::size_t threads) {
  std::vector<std::pair<std::size_t, std::size_t>> sizes;
  sizes.reserve(kernels.size());
  for (const std::size_t kernel : kernels) sizes.emplace_back(lowered_kernels[kernel].tasks, kernel);
  std::ranges::sort(sizes, std::greater<>());
  std::vector<Share> shares(std::min(threads, kernels.size()));
  for (const auto& [tasks, kernel] : sizes) {
    Share& least = *std::ranges::min_element(shares, {}, &Share::tasks);
    least.kernels.push_back(kernel);
    least.tasks += tasks;
  }
  return shares;
}

void make_object(Share& share, const std::vector<Lowered>& lowered_kernels, const Target& target, Tier tier) {
  const Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine> machine(make_machine(target, tier));
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("uq", context.get());  // The context owns it.
  for (const std::size_t i : share.kernels) emit(module, name_of(i, tier), lowered_kernels[i], target);
  char* message = nullptr;
  LLVMMemoryBufferRef object = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module, LLVMObjectFile, &message, &object) != 0) {
    throw_if(LLVMCreateStringError(Owned<char*, LLVMDisposeMessage>(message).get()));
  }
  share.object.reset(object);
}

}  // namespace

struct Library::Code {
  explicit Code(const Target& target) : target(target) {
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder,
        LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(make_machine(target, Tier::unoptimised)));
    throw_if(LLVMOrcCreateLLJIT(&jit, builder));
  }
  ~Code() { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  const Target target;
  std::vector<Lowered> lowered_kernels;
  LLVMOrcLLJITRef jit = nullptr;
  std::mutex mutex;
  std::vector<std::uint64_t> calls_to_optimise;  // Still to come; 0 once it is done.
};

Library::Library(expr::Graph& graph, const std::vector<Sequence>& sequences, const Target& target, Tier tier,
                 int threads)
    : code_(std::make_unique<Code>(target)), functions_(sequences.size()) {
  // The cost and the gain of optimising both go with a kernel's length. It pays after four times these calls.
  constexpr std::uint64_t worth_optimising = 150000;
  constexpr std::size_t most_cached =
      10000;  // Tasks. A longer kernel waits for its own code, and gains nothing.
  expr::Rewriter inlined = inline_maths(target);
  std::vector<std::size_t> usual;
  for (const Sequence& sequence : sequences) {
    if (!sequence.front().is_seldom_used) usual.push_back(code_->lowered_kernels.size());
    const Lowered& lowered = code_->lowered_kernels.emplace_back(graph, sequence, inlined, target);
    slots_ = std::max(slots_, lowered.slots);
    code_->calls_to_optimise.push_back(tier == Tier::unoptimised && lowered.tasks <= most_cached
                                           ? worth_optimising * lowered.tasks / lowered.tasks_run
                                           : 0);
  }
  compile(usual, tier, threads);
}

Function Library::compile_late(std::size_t kernel) {
  const std::scoped_lock lock(code_->mutex);
  if (functions_[kernel] == nullptr) compile({kernel}, Tier::unoptimised, 1);
  return functions_[kernel];
}

Library::~Library() = default;

void Library::count(std::span<std::uint64_t> calls) {
  const std::unique_lock lock(code_->mutex, std::try_to_lock);
  if (!lock) return;
  std::vector<std::size_t> earned;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::uint64_t& left = code_->calls_to_optimise[i];
    if (left > 0 && calls[i] >= left) earned.push_back(i);
    left -= std::min(left, std::exchange(calls[i], 0));
  }
  if (!earned.empty()) compile(earned, Tier::optimised, 1);
}

void Library::compile(const std::vector<std::size_t>& kernels, Tier tier, int threads) {
  constexpr int most_threads = 4;  // Each pays to set LLVM up, and the longest kernel is a third of the work.
  std::vector<Share> shares =
      share_out(kernels, code_->lowered_kernels, std::clamp(threads, 1, most_threads));
  parallel_for(shares.size(), most_threads,
               [&](std::size_t i) { make_object(shares[i], code_->lowered_kernels, code_->target, tier); });
  for (Share& share : shares) {
    throw_if(LLVMOrcLLJITAddObjectFile(code_->jit, LLVMOrcLLJITGetMainJITDylib(code_->jit),
                                       share.object.release()));
  }
  for (const std::size_t kernel : kernels) {
    LLVMOrcExecutorAddress found = 0;
    throw_if(LLVMOrcLLJITLookup(code_->jit, &found, name_of(kernel, tier).c_str()));
    functions_[kernel] = std::bit_cast<Function>(found);
  }
}

}  // namespace uq::kernel
