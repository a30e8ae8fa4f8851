#include "kernel/emit.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm-c/Core.h>

#include <bit>
#include <functional>
#include <stdexcept>

#include "expr/functions.hpp"

namespace uq::kernel {
namespace {

using expr::Expr;
using expr::Op;
using Value = LLVMValueRef;
using Type = LLVMTypeRef;

/// Of the variants whose result in one lane does not depend on the others.
std::uintptr_t sleef_function(expr::Function function, const Target& target) {
  using enum expr::Function;
  const char* accuracy = function == fmod ? "" : function == hypot ? "u05" : function == erfc ? "u15" : "u10";
  const std::string name = fmt::format("Sleef_{}_{}d{}_{}{}", target.sleef_family, info(function).name,
                                       target.lanes, accuracy, target.sleef_suffix);
  const void* found = dlsym(RTLD_DEFAULT, name.c_str());
  if (found == nullptr) throw std::runtime_error("the SLEEF library has no " + name);
  return reinterpret_cast<std::uintptr_t>(found);
}

class Emitter {
 public:
  Emitter(LLVMModuleRef module, const Schedule& schedule, const Target& target)
      : module_(module), context_(LLVMGetModuleContext(module)), schedule_(schedule), target_(target) {
    std::array parameters{pointer_, whole_, whole_};
    function_ = LLVMAddFunction(module, "", LLVMFunctionType(whole_, parameters.data(), 3, 0));
    LLVMSetLinkage(function_, LLVMInternalLinkage);
    LLVMAddAttributeAtIndex(function_, LLVMAttributeFunctionIndex, attribute("nounwind"));
    LLVMPositionBuilderAtEnd(b_, new_block());
  }
  ~Emitter() { LLVMDisposeBuilder(b_); }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  /// Makes the function call these, and give what the last gives.
  Value calls(std::span<const Value> callees) {
    std::array<Value, 3> arguments{};
    LLVMGetParams(function_, arguments.data());
    Value signals = nullptr;
    for (Value callee : callees)
      signals = LLVMBuildCall2(b_, LLVMGlobalGetValueType(callee), callee, arguments.data(), 3, "");
    LLVMBuildRet(b_, signals);
    return function_;
  }

  /// Makes the function run these loops of a source.
  Value loops(const Source& source, std::span<const Schedule::Loop> loops) {
    table_ = source.table.get();
    Value signals = integer(0);
    for (const Schedule::Loop& tasks : loops) {
      signals = over_blocks([&] {
        if (table_ != nullptr) load_invariants(tasks);
        repeated(source.repeats, [&] {
          for (const Schedule::Task& task : tasks) perform(task);
        });
        if (&tasks != &schedule_.loops.back()) return Value{};
        for (const Scatter& write : source.scatters) scatter(write);
        if (source.routine) run(*source.routine);
        return source.signal.empty() ? Value{} : any(get(source.signal));
      });
    }
    LLVMBuildRet(b_, signals);
    return function_;
  }

 private:
  /// `body` gives a block's signal, or null. The result has one bit a block.
  Value over_blocks(const std::function<Value()>& body) {
    LLVMBasicBlockRef before = begin_loop();
    Value left = phi(LLVMGetParam(function_, 1), before);
    Value signals = phi(integer(0), before);
    Value index = intrinsic("llvm.cttz", {whole_}, {left, LLVMConstAllOnes(LLVMInt1TypeInContext(context_))});
    Value offset = LLVMBuildMul(b_, index, LLVMGetParam(function_, 2), "");
    block_ = LLVMBuildGEP2(b_, real_, LLVMGetParam(function_, 0), &offset, 1, "");
    values_.clear();

    Value signal = body();
    Value next_signals = signals;
    if (signal != nullptr) {
      next_signals =
          LLVMBuildOr(b_, signals, LLVMBuildShl(b_, LLVMBuildZExt(b_, signal, whole_, ""), index, ""), "");
    }
    come_round(signals, next_signals);
    end_loop(left, LLVMBuildAnd(b_, left, LLVMBuildSub(b_, left, integer(1), ""), ""));
    return signal == nullptr ? integer(0) : next_signals;
  }

  /// What every row of the table reads can then stay in a register.
  void load_invariants(const Schedule::Loop& tasks) {
    for (const Schedule::Task& task : tasks) {
      for (const Expr x : {task.value.arg(0), task.value.arg(1), task.value.arg(2)}) {
        if (!x.empty() && x.op() == Op::variable && !Table::is_column(x.index())) get(x);
      }
    }
  }

  /// Along the table, or else along arrays.
  void repeated(int repeats, const std::function<void()>& body) {
    if (repeats == 1) {
      body();
      return;
    }
    LLVMBasicBlockRef before = begin_loop();
    rows_left_ = phi(integer(-repeats), before);
    rows_ = repeats;
    if (table_ == nullptr) block_ = phi(block_, before);
    body();
    if (table_ == nullptr) come_round(block_, slot(1));
    end_loop(rows_left_, LLVMBuildAdd(b_, rows_left_, integer(1), ""));
  }

  /// Gives the basic block that leads into it.
  LLVMBasicBlockRef begin_loop() {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(b_);
    LLVMBasicBlockRef loop = new_block();
    LLVMBuildBr(b_, loop);
    LLVMPositionBuilderAtEnd(b_, loop);
    return before;
  }

  void come_round(Value phi, Value next) {
    LLVMBasicBlockRef last = LLVMGetInsertBlock(b_);
    LLVMAddIncoming(phi, &next, &last, 1);
  }

  /// The loop goes on until nothing is left.
  void end_loop(Value left, Value next_left) {
    come_round(left, next_left);
    LLVMBasicBlockRef after = new_block();
    LLVMBuildCondBr(b_, LLVMBuildICmp(b_, LLVMIntNE, next_left, integer(0), ""),
                    LLVMGetInstructionParent(left), after);
    LLVMPositionBuilderAtEnd(b_, after);
  }

  void perform(const Schedule::Task& task) {
    if (task.slot < 0) {
      Value value = operation(task.value);
      values_[task.value.id] = value;
    } else if (task.value.is_condition()) {
      LLVMBuildStore(b_, pack(get(task.value)), slot(task.slot));
    } else if (!task.when.empty()) {
      intrinsic("llvm.masked.store", {reals_, pointer_},
                {get(task.value), slot(task.slot), alignment(), get(task.when)});
    } else {
      LLVMBuildStore(b_, get(task.value), slot(task.slot));
    }
  }

  Value get(Expr x) {
    if (x.empty()) return nullptr;
    if (x.op() == Op::constant) return reals(integers(std::bit_cast<std::uint64_t>(x.value())));
    if (x.op() == Op::truth) return x.is_true() ? LLVMConstAllOnes(mask_) : LLVMConstNull(mask_);
    Value& value = values_[x.id];
    const double* const numbers =
        table_ != nullptr && x.op() == Op::variable ? table_->numbers(x.index()) : nullptr;
    if (value == nullptr && numbers != nullptr) value = splat(cell(real_, numbers));
    if (value == nullptr) {
      Value place = slot(x.op() == Op::variable ? x.index() : schedule_.spilled.at(x.id));
      value = x.is_condition() ? unpack(place) : LLVMBuildLoad2(b_, reals_, place, "");
    }
    return value;
  }

  Value operation(Expr x) {
    Value a = get(x.arg(0));
    Value b = get(x.arg(1));
    Value c = get(x.arg(2));
    // clang-format off
    switch (x.op()) {
      case Op::less:       return LLVMBuildFCmp(b_, LLVMRealOLT, a, b, "");
      case Op::less_equal: return LLVMBuildFCmp(b_, LLVMRealOLE, a, b, "");
      case Op::equal:      return LLVMBuildFCmp(b_, LLVMRealOEQ, a, b, "");
      case Op::not_equal:  return LLVMBuildFCmp(b_, LLVMRealUNE, a, b, "");
      case Op::both:       return LLVMBuildAnd(b_, a, b, "");
      case Op::either:     return LLVMBuildOr(b_, a, b, "");
      case Op::has_sign:   return LLVMBuildICmp(b_, LLVMIntSLT, bits(a), integers(0), "");
      case Op::negate:     return LLVMBuildNot(b_, a, "");
      case Op::select:     return LLVMBuildSelect(b_, a, b, c, "");
      case Op::add:        return LLVMBuildFAdd(b_, a, b, "");
      case Op::sub:        return LLVMBuildFSub(b_, a, b, "");
      case Op::mul:        return LLVMBuildFMul(b_, a, b, "");
      case Op::div:        return LLVMBuildFDiv(b_, a, b, "");
      case Op::neg:        return LLVMBuildFNeg(b_, a, "");
      case Op::fma:        return intrinsic("llvm.fma", {reals_}, {a, b, c});
      case Op::abs:        return intrinsic("llvm.fabs", {reals_}, {a});
      case Op::sqrt:       return intrinsic("llvm.sqrt", {reals_}, {a});
      case Op::floor:      return intrinsic("llvm.floor", {reals_}, {a});
      case Op::nearest:    return intrinsic("llvm.roundeven", {reals_}, {a});
      case Op::lesser:     return LLVMBuildSelect(b_, LLVMBuildFCmp(b_, LLVMRealOLT, a, b, ""), a, b, "");
      case Op::greater:    return LLVMBuildSelect(b_, LLVMBuildFCmp(b_, LLVMRealOGT, a, b, ""), a, b, "");
      case Op::call:       return sleef(x, a, b);
      case Op::random:     return uniform(a, b);
      case Op::peek:       return gather(a);
      case Op::copy:       return a;
      case Op::bit_and:    return reals(LLVMBuildAnd(b_, bits(a), bits(b), ""));
      case Op::bit_xor:    return reals(LLVMBuildXor(b_, bits(a), bits(b), ""));
      case Op::bit_add:    return reals(LLVMBuildAdd(b_, bits(a), bits(b), ""));
      case Op::bit_sub:    return reals(LLVMBuildSub(b_, bits(a), bits(b), ""));
      case Op::shift:      return reals(shifted(bits(a), x.index()));
      case Op::outside:    return rarely(any(a), b, [&] { return LLVMBuildSelect(b_, a, sleef(x, c, nullptr), b, ""); });
      default:             throw std::logic_error("an operation was not inlined");
    }
    // clang-format on
  }

  Value sleef(Expr x, Value a, Value b) {
    std::array types{reals_, reals_};
    std::array arguments{a, b};
    const unsigned count = b == nullptr ? 1 : 2;
    Value callee = integer(sleef_function(static_cast<expr::Function>(x.value()), target_));
    return LLVMBuildCall2(b_, LLVMFunctionType(reals_, types.data(), count, 0),
                          LLVMConstIntToPtr(callee, pointer_), arguments.data(), count, "");
  }

  void run(const Routine& routine) {
    const auto callee = +[](const Routine* called, double* block) { (*called)(block); };
    std::array types{pointer_, pointer_};
    std::array arguments{constant(&routine), block_};
    LLVMBuildCall2(b_, LLVMFunctionType(LLVMVoidTypeInContext(context_), types.data(), 2, 0),
                   constant(callee), arguments.data(), 2, "");
  }

  /// SplitMix64's output for a counter, from a start given by the bits of the key.
  Value uniform(Value key, Value counter) {
    Value z =
        LLVMBuildAdd(b_, bits(key), LLVMBuildMul(b_, wholes(counter), integers(0x9e3779b97f4a7c15), ""), "");
    z = LLVMBuildMul(b_, LLVMBuildXor(b_, z, shifted(z, -30), ""), integers(0xbf58476d1ce4e5b9), "");
    z = LLVMBuildMul(b_, LLVMBuildXor(b_, z, shifted(z, -27), ""), integers(0x94d049bb133111eb), "");
    z = LLVMBuildXor(b_, z, shifted(z, -31), "");
    Value one_to_two =
        reals(LLVMBuildOr(b_, shifted(z, -12), integers(std::bit_cast<std::uint64_t>(1.0)), ""));
    return LLVMBuildFSub(b_, one_to_two, splat(LLVMConstReal(real_, 1 - 0x1p-53)), "");
  }

  /// Lanes that follow one log are mostly at one place in it, and one load is far cheaper than a gather.
  Value gather(Value addresses) {
    Value places = wholes(addresses);
    Value first = LLVMBuildExtractElement(b_, places, integer(0), "");
    Value shared = splat(LLVMBuildLoad2(b_, real_, LLVMBuildIntToPtr(b_, first, pointer_, ""), ""));
    return rarely(any(LLVMBuildICmp(b_, LLVMIntNE, places, splat(first), "")), shared, [&] {
      return intrinsic(
          "llvm.masked.gather", {reals_, pointers_},
          {LLVMBuildIntToPtr(b_, places, pointers_, ""), alignment(), LLVMConstAllOnes(mask_), shared});
    });
  }

  void scatter(const Scatter& write) {
    Value when = get(write.when);
    Value addresses = get(write.address);
    Value values = get(write.value);
    rarely(any(when), values, [&] {
      intrinsic("llvm.masked.scatter", {reals_, pointers_},
                {values, LLVMBuildIntToPtr(b_, wholes(addresses), pointers_, ""), alignment(), when});
      return values;
    });
  }

  /// `usual`, unless `condition` holds; then what `otherwise` emits, out of the way of the usual path.
  Value rarely(Value condition, Value usual, const std::function<Value()>& otherwise) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(b_);
    LLVMBasicBlockRef rare = new_block();
    LLVMBasicBlockRef after = new_block();
    Type weight = LLVMInt32TypeInContext(context_);
    std::array weights{LLVMMDStringInContext(context_, "branch_weights", 14), LLVMConstInt(weight, 1, 0),
                       LLVMConstInt(weight, 10000, 0)};
    LLVMSetMetadata(LLVMBuildCondBr(b_, condition, rare, after),
                    LLVMGetMDKindIDInContext(context_, "prof", 4),
                    LLVMMDNodeInContext(context_, weights.data(), 3));
    LLVMPositionBuilderAtEnd(b_, rare);
    Value unusual = otherwise();
    LLVMBuildBr(b_, after);
    LLVMPositionBuilderAtEnd(b_, after);
    Value result = phi(usual, before);
    LLVMAddIncoming(result, &unusual, &rare, 1);
    return result;
  }

  // A condition is spilled as a bit a lane where the processor has mask registers, and as a vector elsewhere.
  // It must not be loaded as an integer: LLVM 19 never finishes combining the logic on such bit casts.
  Value pack(Value mask) { return has_masks() ? mask : LLVMBuildSExt(b_, mask, wholes_, ""); }
  Value unpack(Value place) {
    if (has_masks()) return LLVMBuildLoad2(b_, mask_, place, "");
    return LLVMBuildICmp(b_, LLVMIntSLT, LLVMBuildLoad2(b_, wholes_, place, ""), integers(0), "");
  }
  [[nodiscard]] bool has_masks() const { return target_.level == Target::Level::avx512; }

  Value any(Value mask) {
    return LLVMBuildICmp(b_, LLVMIntNE, LLVMBuildBitCast(b_, mask, packed_, ""), LLVMConstNull(packed_), "");
  }

  /// Whole numbers below 2^52, as integers.
  Value wholes(Value x) {
    Value raised = LLVMBuildFAdd(b_, x, splat(LLVMConstReal(real_, 0x1p52)), "");
    return LLVMBuildAnd(b_, bits(raised), integers((1ULL << 52U) - 1), "");
  }

  Value intrinsic(std::string_view name, std::vector<Type> types, std::vector<Value> arguments) {
    Value callee = LLVMGetIntrinsicDeclaration(module_, LLVMLookupIntrinsicID(name.data(), name.size()),
                                               types.data(), types.size());
    return LLVMBuildCall2(b_, LLVMGlobalGetValueType(callee), callee, arguments.data(), arguments.size(), "");
  }

  Value phi(Value first, LLVMBasicBlockRef from) {
    Value result = LLVMBuildPhi(b_, LLVMTypeOf(first), "");
    LLVMAddIncoming(result, &first, &from, 1);
    return result;
  }

  Value splat(Value scalar) {
    Value blank = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), target_.lanes));
    Value zeros = LLVMConstNull(LLVMVectorType(LLVMInt32TypeInContext(context_), target_.lanes));
    return LLVMBuildShuffleVector(b_, LLVMBuildInsertElement(b_, blank, scalar, integer(0), ""), blank, zeros,
                                  "");
  }

  Value slot(int index) {
    const std::int32_t* const slots = table_ == nullptr ? nullptr : table_->slots(index);
    Value offset = slots == nullptr ? integer(index) : cell(LLVMInt32TypeInContext(context_), slots);
    return LLVMBuildInBoundsGEP2(b_, reals_, block_, &offset, 1, "");
  }

  /// Of a column of the table, in the present row.
  Value cell(Type type, const auto* column) {
    return LLVMBuildLoad2(b_, type, LLVMBuildGEP2(b_, type, constant(column + rows_), &rows_left_, 1, ""),
                          "");
  }

  Value constant(auto* place) {
    return LLVMConstIntToPtr(integer(reinterpret_cast<std::uintptr_t>(place)), pointer_);
  }
  Value shifted(Value x, int left) {
    return left > 0 ? LLVMBuildShl(b_, x, integers(left), "") : LLVMBuildLShr(b_, x, integers(-left), "");
  }
  Value bits(Value x) { return LLVMBuildBitCast(b_, x, wholes_, ""); }
  Value reals(Value x) { return LLVMBuildBitCast(b_, x, reals_, ""); }
  Value integer(std::uint64_t x) { return LLVMConstInt(whole_, x, 0); }
  Value integers(std::uint64_t x) { return splat(integer(x)); }
  Value alignment() { return LLVMConstInt(LLVMInt32TypeInContext(context_), sizeof(double), 0); }
  LLVMBasicBlockRef new_block() { return LLVMAppendBasicBlockInContext(context_, function_, ""); }
  LLVMAttributeRef attribute(std::string_view name) {
    return LLVMCreateEnumAttribute(context_, LLVMGetEnumAttributeKindForName(name.data(), name.size()), 0);
  }

  LLVMModuleRef module_;
  LLVMContextRef context_;
  const Schedule& schedule_;
  const Target& target_;
  LLVMBuilderRef b_ = LLVMCreateBuilderInContext(context_);
  Type real_ = LLVMDoubleTypeInContext(context_);
  Type whole_ = LLVMInt64TypeInContext(context_);
  Type pointer_ = LLVMPointerTypeInContext(context_, 0);
  Type reals_ = LLVMVectorType(real_, target_.lanes);
  Type wholes_ = LLVMVectorType(whole_, target_.lanes);
  Type pointers_ = LLVMVectorType(pointer_, target_.lanes);
  Type mask_ = LLVMVectorType(LLVMInt1TypeInContext(context_), target_.lanes);
  Type packed_ = LLVMIntTypeInContext(context_, target_.lanes);
  Value function_ = nullptr;
  Value block_ = nullptr;
  const Table* table_ = nullptr;
  int rows_ = 0;
  Value rows_left_ = nullptr;              // Negated, so that it counts up to 0.
  std::unordered_map<int, Value> values_;  // Of the loop being emitted, by id.
};

}  // namespace

void emit(LLVMModuleRef module, const std::string& name, const Lowered& lowered, const Target& target) {
  // Allocating registers takes more than linear time, so a long part is several functions.
  constexpr std::size_t most_tasks = 400;
  std::vector<std::vector<Value>> functions;
  for (const auto& [source, schedule] : lowered.parts) {
    std::vector<Value>& own = functions.emplace_back();
    for (auto first = schedule.loops.begin(), end = first; first != schedule.loops.end(); first = end) {
      for (std::size_t tasks = 0; end != schedule.loops.end() && tasks < most_tasks; ++end)
        tasks += end->size();
      own.push_back(Emitter(module, schedule, target).loops(source, {first, end}));
    }
  }
  std::vector<Value> calls;
  for (const std::size_t part : lowered.order)
    calls.insert(calls.end(), functions[part].begin(), functions[part].end());
  Value kernel = calls.size() == 1 ? calls[0] : Emitter(module, {}, target).calls(calls);
  LLVMSetValueName2(kernel, name.data(), name.size());
  LLVMSetLinkage(kernel, LLVMExternalLinkage);
}

}  // namespace uq::kernel
