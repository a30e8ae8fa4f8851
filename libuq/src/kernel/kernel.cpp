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

LLVMTargetMachineRef make_machine(const Target& target) {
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
                                 LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
}

std::string name_of(std::size_t kernel) { return "kernel" + std::to_string(kernel); }

/// Kernels that one thread compiles.
struct Share {
  std::vector<std::size_t> kernels;
  std::size_t tasks = 0;
  Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> object;
};

/// Longest first, each to the share that has least so far.
std::vector<Share> share_out(const std::vector<Schedule>& schedules, std::size_t threads) {
  std::vector<std::pair<std::size_t, std::size_t>> sizes;
  for (const Schedule& schedule : schedules) {
    sizes.emplace_back(0, sizes.size());
    for (const Schedule::Loop& loop : schedule.loops) sizes.back().first += loop.size();
  }
  std::ranges::sort(sizes, std::greater<>());
  std::vector<Share> shares(std::min(threads, schedules.size()));
  for (const auto& [tasks, kernel] : sizes) {
    Share& least = *std::ranges::min_element(shares, {}, &Share::tasks);
    least.kernels.push_back(kernel);
    least.tasks += tasks + 1;
  }
  return shares;
}

void compile(Share& share, const std::vector<Source>& sources, const std::vector<Schedule>& schedules,
             const Target& target) {
  const Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine> machine(make_machine(target));
  const Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("uq", context.get());  // The context owns it.
  for (const std::size_t i : share.kernels) emit(module, name_of(i), sources[i], schedules[i], target);
  char* message = nullptr;
  LLVMMemoryBufferRef object = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module, LLVMObjectFile, &message, &object) != 0) {
    throw_if(LLVMCreateStringError(Owned<char*, LLVMDisposeMessage>(message).get()));
  }
  share.object.reset(object);
}

/// Spells out every function, and drops stores that change nothing.
void prepare(Source& source, expr::Rewriter& inlined, const Target& target) {
  // A variable that is stored or poked as it is must be read before something else overwrites it.
  const auto lower = [&](expr::Expr& x) {
    x = inlined(x);
    if (x.op() == expr::Op::variable) x = x.graph->make(expr::Op::copy, {x});
  };
  std::erase_if(source.stores, [](const Store& store) { return store.variable.same(store.value); });
  for (Store& store : source.stores) {
    const expr::Expr x = store.value;
    if (target.level == Target::Level::avx512 && x.op() == expr::Op::select &&
        x.arg(2).same(store.variable)) {
      store = {store.variable, x.arg(1), x.arg(0)};
      lower(store.when);
    }
    lower(store.value);
  }
  for (Poke& poke : source.pokes) {
    for (expr::Expr* part : {&poke.when, &poke.address, &poke.value}) lower(*part);
  }
  if (!source.signal.empty()) lower(source.signal);
}

}  // namespace

struct Library::Code {
  explicit Code(const Target& target) {
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(make_machine(target)));
    throw_if(LLVMOrcCreateLLJIT(&jit, builder));
  }
  ~Code() { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  LLVMOrcLLJITRef jit = nullptr;
};

Library::Library(expr::Graph& graph, std::vector<Source> sources, const Target& target, int threads)
    : code_(std::make_unique<Code>(target)) {
  expr::Rewriter inlined = inline_maths(target);
  std::vector<Schedule> schedules;
  for (Source& source : sources) {
    prepare(source, inlined, target);
    slots_ = std::max(slots_, schedules.emplace_back(schedule(graph, source)).slots);
  }
  constexpr int most_threads = 4;  // Each pays to set LLVM up, and the longest kernel is a third of the work.
  std::vector<Share> shares = share_out(schedules, std::clamp(threads, 1, most_threads));
  std::vector<std::exception_ptr> thrown(shares.size());
#pragma omp parallel for num_threads(shares.size()) if (shares.size() > 1)
  for (std::size_t i = 0; i < shares.size(); ++i) {
    try {
      compile(shares[i], sources, schedules, target);
    } catch (...) {
      thrown[i] = std::current_exception();
    }
  }
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (thrown[i]) std::rethrow_exception(thrown[i]);
    throw_if(LLVMOrcLLJITAddObjectFile(code_->jit, LLVMOrcLLJITGetMainJITDylib(code_->jit),
                                       shares[i].object.release()));
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    LLVMOrcExecutorAddress found = 0;
    throw_if(LLVMOrcLLJITLookup(code_->jit, &found, name_of(i).c_str()));
    functions_.push_back(std::bit_cast<Function>(found));
  }
}

Library::~Library() = default;

}  // namespace uq::kernel
