<?xml version="1.0"?>
<hwpcreport><hwpceventlist><hwpcevent name="PAPI_TOT_CYC">10</hwpcevent></hwpceventlist></hwpcreport>
