-- Who may read is checked whenever words leave, and not only the first time.

create index people_admins on people (id) where admin;
create index people_away on people (away_until) where away_until is not null;

-- Its owner, its holder, its chain and the admins, and whoever stands in for one of them now.
create or replace function may_act(b blockers, person bigint) returns boolean
language plpgsql stable as $$
declare
    named bigint[];
begin
    if not exists (select from memberships where person_id = person and membership <> 'gone') then
        return false;
    elsif person in (b.owner_id, b.holder_id) then
        return true;
    end if;
    named := array[b.owner_id, b.holder_id]
             || array(select person_id from chain_of(b.agent_id, b.scope_id))
             || array(select person_id from admins);
    return (person = any(named)) is true or exists (
        select from people where id = any(named) and away_until > clock() and on_duty(id) = person);
end $$;

-- The words of a note stay within the note's scope, whoever is told that there is one.
create or replace function shown_to(b blockers, person bigint) returns boolean
language plpgsql stable as $$
begin
    if not may_act(b, person) then
        return false;
    elsif not b.written_down then
        return true;
    end if;
    return holds(person, b.scope_id, 'reader')
           or exists (select from scopes where id = b.scope_id and person_id = person);
end $$;

create function shown_in(b blockers, d deliveries) returns boolean language plpgsql stable as $$
begin
    if d.person_id is not null then
        return d.with_content and shown_to(b, d.person_id) and exists (
            select from identities
            where (person_id, route, address) = (d.person_id, d.route, d.address) and with_content);
    end if;
    return d.with_content and not b.written_down and exists (
        select from chain_of(b.agent_id, b.scope_id)
        where (platform, channel) = (d.route, d.address) and with_content);
end $$;

create or replace function blockers_in(d deliveries) returns jsonb language sql stable
return to_jsonb(array(
    select blocker_json(b, shown_in(b, d)) from blockers as b
    where id in (select blocker_id from deliveries where id = d.id or carried_by = d.id)
    order by not urgent, raised_at));

-- Unresolved blockers that the person owns, holds or was told of, those nobody has taken first.
create or replace function my_blockers() returns setof jsonb
language sql stable security definer set search_path from current
begin atomic
    with told as materialized (
        select b, me from blockers as b, current_person() as me
        where status <> 'resolved' and (
            me in (owner_id, holder_id)
            or id in (select blocker_id from deliveries where person_id = me)))
    select blocker_json(b, shown_to(b, me)) from told where may_act(b, me)
    order by (b).status <> 'open', not (b).urgent, (b).raised_at;
end;

-- An agent may have passed to someone who cannot read the note that it once wrote.
create function shown_to_its_agent(b blockers) returns boolean language sql stable
return not b.written_down or shown_to(b, (select owner_id from agents where id = b.agent_id));

create or replace function own_blocker(wanted text) returns jsonb
language plpgsql stable security definer set search_path from current as $$
declare
    b blockers;
begin
    select * into b from blockers where id = wanted and agent_id = require_agent();
    if not found then
        perform require_agent(), refuse(404, 'This agent has no such blocker.');
    end if;
    return blocker_json(b, shown_to_its_agent(b)) || jsonb_build_object('deliveries', array(
        select jsonb_build_object('person', people.name, 'route', route, 'status', status,
                                  'attempts', attempts, 'sent_at', sent_at, 'error', error,
                                  'digest', digest)
        from (select * from deliveries where blocker_id = b.id
              order by round desc, created_at desc limit 100) as latest
        left join people on people.id = person_id order by round, latest.created_at));
end $$;

create or replace function my_owner() returns jsonb
language sql stable security definer set search_path from current
return (
    select jsonb_build_object(
        'name', name_of(owner_id), 'agent', a.name,
        'time_zone', (select time_zone from people where id = owner_id),
        'blockers', array(
            select blocker_json(b, shown_to(b, a.owner_id) and (b.agent_id = a.id or (
                a.only_scopes is null and b.agent_id is not null and (
                    b.scope_id is null or b.scope_id in (select readable_scopes())))) is true)
            from blockers as b join memberships on person_id = b.owner_id
            where b.owner_id = a.owner_id and status <> 'resolved' and membership <> 'gone'
            order by not urgent, raised_at limit 100))
    from agents as a where id = require_agent());

-- Notes in different scopes must not fold together, nor lend each other their fixes.
update blockers set key = concat(key, ':', scope_id) where written_down;

create or replace function raise_blocker(scope_name text, given jsonb) returns text
language plpgsql security definer set search_path from current as $$
declare
    agent bigint := require_agent();
    scope bigint := (select id from current_roles() join scopes on id = scope_id
                     where name = scope_name);
    report text := given ->> 'report_id';
    raised text;
begin
    perform pg_advisory_xact_lock(hashtext('report'), hashtext(report));
    select blocker_id into raised from blocker_reports where (agent_id, id) = (agent, report);
    if found then
        return raised;
    end if;
    if (given ->> 'written_down')::boolean then
        -- A scope it has lost is no reason to turn a blocker away: losing it may be the blocker.
        -- A note's words then go to the owner alone.
        scope := coalesce(scope, (select min(scopes.id) from scopes
                                  join agents on owner_id = person_id where agents.id = agent));
        given := given || jsonb_build_object('key', concat(given ->> 'key', ':', scope));
    end if;
    -- An agent that repeats erased words is still stuck.
    if buried('blocker', given ->> 'summary') then
        given := given - '{detail, options}'::text[] || '{"summary": "(erased)"}';
    elsif buried('blocker', given ->> 'detail') then
        given := given - 'detail';
    end if;
    raised := open_blocker(agent, scope, given);
    insert into blocker_reports select agent, report, raised where report is not null;
    return raised;
end $$;

-- A card that has arrived stays up to date for as long as its person may read what it is about.
create or replace function may_receive(d deliveries) returns boolean language plpgsql stable as $$
begin
    if d.blocker_id is not null then
        return d.status = 'sent'
               or (select may_act(b, d.person_id) from blockers as b where id = d.blocker_id);
    elsif d.errand_id is not null then
        return (select case when scope_id is not null then holds(d.person_id, scope_id, 'reader')
                            else personal or d.person_id in (select person_id from admins) end
                from errands where id = d.errand_id);
    elsif d.status = 'sent' then
        return holds(d.person_id, (select scope_id from versions where id = d.version_id), 'reader');
    end if;
    return may_decide(d.person_id, d.version_id);
end $$;

-- When its first attempt fell due.
alter table deliveries add owed_at timestamptz;

create or replace function lease_delivery() returns jsonb
language plpgsql security definer set search_path from current as $$
declare
    d deliveries;
    allowed boolean;
    cause text;
    review jsonb := '{"proposal": null, "hints": [], "proposals": 0, "errand": null}';
begin
    perform pg_advisory_xact_lock(hashtext('lease'));
    loop
        select * into d from deliveries as due
        where due_at <= clock() and not exists (
            select from deliveries
            where (route, address) = (due.route, due.address) and leased_until > clock())
        order by due_at limit 1 for no key update skip locked;
        if not found then
            return null;
        end if;
        -- Access is judged when the card goes out, not when it was queued.
        allowed := d.person_id is null or may_receive(d);
        cause := case
            when d.person_id is not null and not exists (
                     select from routes
                     where (person_id, route, address) = (d.person_id, d.route, d.address))
                 or d.status = 'pending' and not allowed
            then 'the person may no longer receive this'
            when d.status = 'pending' and d.attempts - d.failures >= 8
            then 'every attempt to send it was cut short' end;
        exit when cause is null;
        update deliveries set due_at = null where id = d.id;
        perform abandon_delivery(d.id, cause);
    end loop;

    if d.digest and d.attempts = 0 then
        update deliveries set carried_by = d.id, due_at = null
        where id in (
            select id from deliveries
            where (route, address, with_content) = (d.route, d.address, d.with_content)
              and person_id is not distinct from d.person_id and id <> d.id
              and digest and status = 'pending' and attempts = 0
              and (version_id is null) = (d.version_id is null)
              and due_at <= clock() + interval '1 minute'
            limit 1000 for no key update skip locked);
    end if;
    update deliveries
    set attempts = attempts + 1, leased_until = clock() + interval '1 minute',
        owed_at = coalesce(owed_at, due_at)
    where id = d.id returning * into d;
    -- It costs several times all the rest, and every other sender is waiting for the lock.
    if d.blocker_id is null then
        d.with_content := allowed and d.with_content and not exists (
            select from identities
            where (person_id, route, address) = (d.person_id, d.route, d.address) and not with_content);
        if d.with_content then
            review := review_in(d);
        end if;
    end if;
    return to_jsonb(d) || jsonb_build_object(
        'person', (select name from people where id = d.person_id),
        'time_zone', (select time_zone from people where id = d.person_id),
        'secret', (select secret from identities
                   where (person_id, route, address) = (d.person_id, d.route, d.address)
                     and route = 'webhook'),
        'blockers', blockers_in(d)) || review;
end $$;

-- A review channel will do if everyone in it may read the scope and, for a new card, one of them
-- may decide.
create or replace function fit_for_review(delivery text, audience jsonb) returns boolean
language sql stable security definer set search_path from current
return exists (
    select from deliveries as d join versions as v on v.id = d.version_id
    where d.id = delivery
      and v.scope_id in (select scopes_shared_by(audience, array[v.scope_id]))
      and (d.status = 'sent' or exists (
          select from identities as i
          where i.route = d.route and audience -> 'accounts' ? i.address
            and i.person_id in (select person_id from grants
                                where scope_id = v.scope_id and role = 'approver'
                                union all select person_id from admins)
            and may_decide(i.person_id, v.id))));

create or replace function fail_delivery(delivery text, attempt integer, in_channel text,
                                         messages text[], cause text, permanent boolean,
                                         retry_after float8)
returns void language plpgsql security definer set search_path from current as $$
declare
    d deliveries;
    queued text[];
    longest_pause constant integer := 600;
begin
    queued := array(
        select other.id from deliveries as this join deliveries as other using (route, address)
        where this.id = delivery and other.status = 'pending' and other.blocker_id is not null);
    -- Subjects before deliveries, the order in which everything else locks them.
    perform from blockers
    where id in (select blocker_id from deliveries
                 where id = delivery or carried_by = delivery or id = any (queued))
    order by id for no key update;
    perform from memories where id = (
        select memory_id from versions
        where id = (select version_id from deliveries where id = delivery))
    for no key update;
    update deliveries
    set channel = in_channel, message_ids = messages, leased_until = null, error = left(cause, 500),
        failures = failures + 1,
        due_at = clock() + interval '1 second' * greatest(
            least(coalesce(retry_after, 0), 86400), least(2 ^ least(failures, 10), longest_pause))
    where id = delivery and attempts = attempt and status in ('pending', 'sent')
    returning * into d;
    -- A rate limit is the address's, so its other cards wait too.
    update deliveries set leased_until = due_at
    where id = d.id and not permanent and retry_after between 0 and longest_pause;
    if d.status = 'sent' and permanent and d.person_id is null and d.version_id is not null then
        -- The channel's card was the only one, and nobody can decide on it now.
        update deliveries set status = 'failed', due_at = null where id = d.id;
        perform route_proposal(d.version_id);
    elsif d.status = 'sent' then
        -- A card that is gone cannot be redrawn; it did arrive all the same.
        update deliveries set due_at = null, failures = 0
        where id = d.id and (permanent or failures >= 150);
    elsif permanent or d.failures >= 8 or retry_after > longest_pause then
        perform abandon_delivery(d.id, d.error);
    end if;
    -- An address that hangs fails slowly. Its blockers must not each wait for eight turns.
    if d.id is not null and not permanent and retry_after is null
       and (select sum(failures) from deliveries where id = any (queued)) >= 8 then
        perform abandon_delivery(id, d.error) from deliveries
        where id = any (queued) and coalesce(owed_at, due_at) < clock() - interval '2 minutes';
    end if;
end $$;

create or replace function linked_draft(token text) returns jsonb
language sql stable security definer set search_path from current
return (
    select facts from deliveries as d join errands as e on e.id = errand_id
    where link_token = token and kind = 'draft' and outcome is null
      and e.created_at > clock() - interval '7 days'
      and exists (select from routes as r
                  where (r.person_id, r.route, r.address) = (d.person_id, d.route, d.address)));

create index audit_log_withdrawals on audit_log (id)
where action like '%.erased' or action like 'chain_steps.%';

-- Changes when a reply that was made for this person may no longer be fit to send.
create function access_mark() returns text
language sql stable security definer set search_path from current
return md5(concat_ws(
    ' ', is_admin(), array(select scope_id from current_roles() order by 1),
    (select max(id) from audit_log where action like '%.erased' or action like 'chain_steps.%')));

-- Someone who is merged in the middle of a question goes on as the person that was kept.
create or replace function current_person() returns bigint
language sql stable security definer set search_path from current
return (
    select person_id from memberships
    where session_user in ('scrubjay_gateway', 'scrubjay_operator') and membership <> 'gone'
      and person_id = (select coalesce(merged_into, id) from people
                       where id = setting('person')::bigint));

create or replace function hand_over(leaver bigint, heir bigint) returns void
language plpgsql security definer set search_path from current as $$
declare
    b blockers;
begin
    -- They were made from what the leaver could read.
    delete from kept_replies where agent_id in (select id from agents where owner_id = leaver);
    update agents set owner_id = heir where owner_id = leaver;
    update syncs set owner_id = heir where owner_id = leaver;
    update chain_steps set person_id = heir where person_id = leaver;
    update people set stand_in_id = nullif(heir, id) where stand_in_id = leaver;
    for b in
        update blockers set owner_id = case owner_id when leaver then heir else owner_id end,
                            holder_id = coalesce(nullif(holder_id, leaver), heir)
        where status <> 'resolved' and leaver in (owner_id, holder_id) returning *
    loop
        perform redraw(null, b.id);
        -- Someone else who has taken it keeps it.
        if b.holder_id = heir then
            perform climb(b, 0);
        end if;
    end loop;
end $$;

-- What is owed to a duplicate, or waits for its word, is the kept person's.
create function follow_merges() returns void language sql
begin atomic
    update errands set from_id = merged_into from people as p
    where p.id = from_id and merged_into is not null;
    update errands set to_id = merged_into from people as p
    where p.id = to_id and merged_into is not null;
    update held_texts set person_id = merged_into from people as p
    where p.id = person_id and merged_into is not null;
    with moved as (
        delete from followers using people as p where p.id = person_id and merged_into is not null
        returning merged_into, group_id)
    insert into followers select * from moved on conflict do nothing;
end;

select follow_merges();

create or replace function merge_people(duplicate bigint, kept bigint) returns void
language plpgsql security definer set search_path from current as $$
begin
    delete from identities as i where person_id = duplicate and exists (
        select from identities where (person_id, route, address) = (kept, i.route, i.address));
    update identities set person_id = kept where person_id = duplicate;
    insert into grants as g select kept, scope_id, role from grants where person_id = duplicate
    on conflict (person_id, scope_id) do update set role = greatest(g.role, excluded.role);
    delete from grants where person_id = duplicate;
    update scopes set person_id = kept where person_id = duplicate;
    update memories set person_id = kept where person_id = duplicate;
    update deliveries set person_id = kept where person_id = duplicate;
    update blockers set owner_id = case owner_id when duplicate then kept else owner_id end,
                        holder_id = case holder_id when duplicate then kept else holder_id end
    where status = 'resolved' and duplicate in (owner_id, holder_id);
    perform hand_over(duplicate, kept);
    update people as p
    set enrolled = false, admin = p.admin or (d.admin and not p.guest),
        display_name = coalesce(p.display_name, d.display_name),
        time_zone = coalesce(p.time_zone, d.time_zone)
    from people as d where p.id = kept and d.id = duplicate;
    update people set name = name || ' (merged ' || id || ')', deactivated_at = clock()
    where id = duplicate;
    update people set merged_into = kept where duplicate in (id, merged_into);
    perform follow_merges();
end $$;

grant execute on function access_mark to scrubjay_gateway;
