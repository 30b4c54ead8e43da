<?xml version="1.0"?>
<!DOCTYPE HPCToolkitExperiment [
<!ELEMENT HPCToolkitExperiment (Header, (SecCallPathProfile|SecFlatProfile)*)>
]>
<HPCToolkitExperiment version="2.1">
<Header n="app"/>
<SecCallPathProfile i="0" n="app">
<SecHeader>
<MetricTable>
<Metric i="0" n="CPUTIME (usec):Sum (I)" t="inclusive"/>
<Metric i="1" n="CPUTIME (usec):Sum (E)" t="exclusive"/>
<Metric i="2" n="CPUTIME (usec):Mean (I)" t="inclusive"/>
</MetricTable>
<MetricDBTable><MetricDB i="0" n="CPUTIME (usec) (I)" t="inclusive" db-id="0"/></MetricDBTable>
<FileTable><File i="1" n="app.c"/></FileTable>
<ProcedureTable><Procedure i="1" n="main"/><Procedure i="2" n="work"/></ProcedureTable>
</SecHeader>
<SecCallPathProfileData>
<PF i="2" n="1" f="1" l="3"><M n="0" v="10"/><M n="1" v="4"/><M n="2" v="5"/>
<S i="3" l="4"><M n="0" v="4"/><M n="1" v="4"/></S>
<C i="4" l="5"><M n="0" v="6"/>
<PF i="5" n="2" f="1" l="11"><M n="0" v="6"/><M n="1" v="6"/></PF>
</C>
</PF>
</SecCallPathProfileData>
</SecCallPathProfile>
</HPCToolkitExperiment>
