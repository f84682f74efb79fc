    uint64_t flip;
    uint64_t negative_flip;
    uint64_t turn;
