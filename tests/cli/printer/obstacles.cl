static int even(int n);
static int odd(int n) { return n ? even(n - 1) : 0; }
static int even(int n) { return n ? odd(n - 1) : 1; }
kernel void recursion(global int* x) { *x = odd(*x); }

kernel void assembly(global int* x) { __asm__("nop"); }

void elsewhere(global int* x);
kernel void unknown(global int* x) { elsewhere(x); }

kernel void image(global float4* x, image2d_t picture) { *x = read_imagef(picture, (int2)0); }

typedef struct {
  global int* next;
} Link;
kernel void linked(global Link* x) { *x->next = 1; }

kernel void collective(global int* x) { *x = work_group_reduce_add(1); }

kernel void wide(global long* x) { *x = __builtin_mul_overflow(x[1], x[2], x + 3); }

#define TIMES_8(name, inner) \
  static int name(int n) { return inner(inner(inner(inner(inner(inner(inner(inner(n)))))))); }
static int f0(int n) { return n * n + 1; }
TIMES_8(f1, f0) TIMES_8(f2, f1) TIMES_8(f3, f2) TIMES_8(f4, f3) TIMES_8(f5, f4) TIMES_8(f6, f5)
kernel void huge(global int* x) { *x = f6(f6(*x)); }
