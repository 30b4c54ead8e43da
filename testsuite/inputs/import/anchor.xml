<?xml version="1.0" encoding="UTF-8"?>
<cube version="4.4">
<metrics>
<metric id="0" type="EXCLUSIVE"><uniq_name>visits</uniq_name><dtype>UINT64</dtype><uom>occ</uom></metric>
<metric id="1" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype><uom>sec</uom></metric>
</metrics>
<program>
<region id="0"><name>main</name></region>
<region id="1"><name>work</name></region>
<region id="2"><name>inner</name></region>
<region id="3"><name>last</name></region>
<cnode id="0" calleeId="0"><cnode id="1" calleeId="1"><cnode id="2" calleeId="2"/></cnode><cnode id="3" calleeId="3"/></cnode>
</program>
<system><systemtreenode Id="0"><name>node node0</name>
<locationgroup Id="0"><rank>0</rank><location Id="0"><rank>0</rank></location></locationgroup>
</systemtreenode></system>
</cube>
