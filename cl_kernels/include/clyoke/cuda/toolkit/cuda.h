// The prelude has all of this header that device code can use.
