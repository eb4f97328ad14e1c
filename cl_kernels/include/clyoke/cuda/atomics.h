// CUDA's atomic functions. Each returns the old value.

// One launch runs on one device, so the forms for a block and for the system are the plain one.
#define __CLYOKE_SCOPES(type, name, parameters, result)            \
  __CLYOKE_INLINE type name parameters { return result; }          \
  __CLYOKE_INLINE type name##_block parameters { return result; }  \
  __CLYOKE_INLINE type name##_system parameters { return result; }

#define __CLYOKE_UPDATE(type, name, operation) \
  __CLYOKE_SCOPES(type, name, (type* __at, type __value), __atomic_##operation(__at, __value, __ATOMIC_RELAXED))

#define __CLYOKE_SWAP(type, codes)                                                         \
  __CLYOKE_DECLARE type __clyoke_swap(type*, type, type) __CLYOKE_OPENCL(atomic_cmpxchg, codes); \
  __CLYOKE_SCOPES(type, atomicCAS, (type* __at, type __expected, type __value), __clyoke_swap(__at, __expected, __value))

#define __CLYOKE_ORDERED_ATOMICS(type)        \
  __CLYOKE_UPDATE(type, atomicMin, fetch_min) \
  __CLYOKE_UPDATE(type, atomicMax, fetch_max) \
  __CLYOKE_UPDATE(type, atomicAnd, fetch_and) \
  __CLYOKE_UPDATE(type, atomicOr, fetch_or)   \
  __CLYOKE_UPDATE(type, atomicXor, fetch_xor)

#define __CLYOKE_INTEGER_ATOMICS(type, codes)   \
  __CLYOKE_ORDERED_ATOMICS(type)                \
  __CLYOKE_UPDATE(type, atomicAdd, fetch_add)   \
  __CLYOKE_UPDATE(type, atomicExch, exchange_n) \
  __CLYOKE_SWAP(type, codes)

__CLYOKE_INTEGER_ATOMICS(int, Piii)
__CLYOKE_INTEGER_ATOMICS(unsigned, Pjjj)
__CLYOKE_INTEGER_ATOMICS(unsigned long long, Pmmm)
__CLYOKE_ORDERED_ATOMICS(long long)
__CLYOKE_UPDATE(int, atomicSub, fetch_sub)
__CLYOKE_UPDATE(unsigned, atomicSub, fetch_sub)
__CLYOKE_SWAP(unsigned short, Pttt)

__CLYOKE_UPDATE(float, atomicAdd, fetch_add)
__CLYOKE_UPDATE(double, atomicAdd, fetch_add)
__CLYOKE_SCOPES(float, atomicExch, (float* __at, float __value),
                __builtin_bit_cast(float, atomicExch((unsigned*)__at, __builtin_bit_cast(unsigned, __value))))

__CLYOKE_DECLARE unsigned __clyoke_increment(unsigned*, unsigned) __CLYOKE_OPENCL(atomic_inc_wrap, Pjj);
__CLYOKE_DECLARE unsigned __clyoke_decrement(unsigned*, unsigned) __CLYOKE_OPENCL(atomic_dec_wrap, Pjj);
__CLYOKE_SCOPES(unsigned, atomicInc, (unsigned* __at, unsigned __limit), __clyoke_increment(__at, __limit))
__CLYOKE_SCOPES(unsigned, atomicDec, (unsigned* __at, unsigned __limit), __clyoke_decrement(__at, __limit))

#undef __CLYOKE_SCOPES
#undef __CLYOKE_UPDATE
#undef __CLYOKE_SWAP
#undef __CLYOKE_ORDERED_ATOMICS
#undef __CLYOKE_INTEGER_ATOMICS
