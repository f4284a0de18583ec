# Added by patches/0001-sync-period.patch. A provider whose wake-up was lost stays
# Ready=False for two periods: about two minutes with this value, twenty by default.
syncPeriod: 1m
