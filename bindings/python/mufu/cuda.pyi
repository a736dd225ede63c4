from ._operation import Operation

fast_sinf: Operation
fast_sinf_ftz: Operation
fast_cosf: Operation
fast_cosf_ftz: Operation
fast_sincosf: Operation
fast_tanf: Operation
fast_tanf_ftz: Operation
fast_tanhf: Operation
fast_tanhf_ftz: Operation
fast_expf: Operation
fast_expf_ftz: Operation
fast_exp10f: Operation
fast_exp10f_ftz: Operation
fast_log2f: Operation
fast_log2f_ftz: Operation
fast_logf: Operation
fast_logf_ftz: Operation
fast_log10f: Operation
fast_log10f_ftz: Operation
fast_powf: Operation
fast_powf_ftz: Operation
fast_fdividef: Operation
fast_fdividef_ftz: Operation
exp2f: Operation
rsqrtf: Operation
