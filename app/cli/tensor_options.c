#include "app/cli/tensor_options.h"

const ts_option ts_layout_option_table[] = {
    {"layout", "plain|anndata|binsparse", TS_OPTION_CHOICE, 0, "The output's layout (default: the input's, or plain)",
     .optional = true},
    {0},
};

const ts_option ts_assume_option_table[] = {
    {"assume", "csr|csc", TS_OPTION_CHOICE, 0, "What a square matrix is if its file does not say", .optional = true},
    {0},
};

ts_format ts_assumed_format(int option)
{
    return option < 0 ? TS_COO : option == 0 ? TS_CSR : TS_CSC;
}
