package main
import ("fmt";"os";"path/filepath";"reflect";"tftriage/internal/terraform/plan";"tftriage/internal/terraform/config";"tftriage/internal/terraform/state")
func main(){ ds,_:=filepath.Glob("/work/shared/incidents/*"); for _,d:=range ds{
 r:=func(n string)[]byte{b,_:=os.ReadFile(d+"/"+n);return b}
 s,fs,err:=plan.ParseSaved(r("tfplan")); if err!=nil{fmt.Println(d,err);continue}
 j,err:=plan.ParseJSON(string(r("plan.json"))); if err!=nil{fmt.Println(d,err);continue}
 _,err=plan.Merge(s,j)
 st,e2:=state.Parse(string(r("state.json")))
 t,_:=config.Load(fs); t.Link(s,st)
 t2,e3:=config.Load(os.DirFS(d+"/config")); m:=t2.Model()
 rf,_:=plan.ParseJSON(string(r("refresh.json"))); rp,_:=plan.ParseJSON(string(r("replan.json")))
 fmt.Println(filepath.Base(d),err,e2,e3,s.Saved.Stamp,s.Saved.Workspace,s.Saved.Backend==m.Backend,len(s.Saved.Secrets),m.ProviderLockHash==s.Saved.ProviderLockHash,reflect.DeepEqual(m.Files,s.Saved.ConfigFiles),rf.RefreshOnly,rp.Partial,rp.RefreshOnly,j.Partial,s.Variables==j.Variables)
 for _,c:=range s.Changes{for _,k:=range j.Changes{ if c.Slot!=k.Slot{continue}
  if c.After!=k.After||c.Before!=k.Before||c.AfterUnknown!=k.AfterUnknown||c.Reason!=k.Reason||!reflect.DeepEqual(c.ReplacePaths,k.ReplacePaths)||!reflect.DeepEqual(c.DependsOn,k.DependsOn){fmt.Printf("  DIFF %+v\n       %+v\n",c,k)}
  if len(c.Links)+len(k.Links)>0{fmt.Println("   ",c.Address,c.Links,reflect.DeepEqual(c.Links,k.Links))}
 }}
}}
