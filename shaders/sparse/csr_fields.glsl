    Input data;
    Input indices;
    Input indptr;
    Input x;
    Fault fault;
    Index rows;
    Index depth;  // the matrix's columns, and the rows of x
    Index count;  // of data and of indices
    Index reach;  // beyond every position that is computed
